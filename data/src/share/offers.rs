//! Describes the layers that the user has put in a shared scene, and reads their pieces for the other peers.
//!
//! The layers are loaded as the others would load them, and not as the user's own view has them. So what is private or
//! overridden cannot reach the blended terrain. A hidden layer is offered as if it were shown, so that anyone can show it.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use escarp_core::{Diagnostic, DiagnosticCode, Error, LayerId, Progress, Result};
use escarp_scene::{Document, FrameDefinition, LayerEntry, Role, is_self_contained_wkt};
use parking_lot::Mutex;

use super::encoded_pieces::{EncodedPieces, check_files_are_unchanged};
use super::encoder::{SharedSet, to_piece};
use super::scene::SceneBuilder;
use crate::cache::Cache;
use crate::kinds::is_from_web_map;
use crate::site::{LoadRequest, LoadedLayers, OpenLayer};
use crate::source::served::peers::{GuessedStyle, LayerOffer, MAX_DESCRIPTION_BYTES, OfferSummary, SignedRange};
use crate::source::served::{ContentId, LayerDescription, RecentPieces, SetId, TerrainDescription};
use crate::space::Crs;

/// What to offer.
#[derive(Clone)]
#[non_exhaustive]
pub struct OfferRequest {
    /// The scene's frame, the user's shared layers, and the DEMs of the others.
    document: Document,
    own_layers: HashSet<LayerId>,
    /// Whether the terrain may be made from the others' DEMs too, which must then be fetched.
    pub may_fetch: bool,
}

/// The user's layers in one scene. The default has none.
#[derive(Clone, Default)]
pub struct Offers {
    layers: BTreeMap<LayerId, Arc<OfferedLayer>>,
    warnings: Vec<Diagnostic>,
    pieces: Option<Arc<OfferedPieces>>,
}

struct OfferedLayer {
    id: LayerId,
    description: String,
    /// By their ids in the scene.
    sets: BTreeMap<SetId, SharedSet>,
    loaded: Arc<LoadedLayers>,
}

struct OfferedPieces {
    /// Under the names that they would be served with, so that each is encoded once for all scenes and servers.
    encoded: EncodedPieces,
    /// Under their names in the scene.
    signed: Mutex<RecentPieces>,
}

impl OfferRequest {
    /// `layers` are those that the user has, with the user's own paths.
    pub fn new(frame: Option<FrameDefinition>, layers: &[LayerEntry], is_own: impl Fn(&LayerEntry) -> bool) -> Self {
        let is_needed =
            |entry: &&LayerEntry| !entry.is_private && (is_own(entry) || entry.role == Some(Role::Elevation));
        let mut document = Document::default();
        document.frame = frame;
        document.layers = layers.iter().filter(is_needed).cloned().collect();
        let own_layers = document.layers.iter().filter(|entry| is_own(entry)).map(|entry| entry.id).collect();
        Self { document, own_layers, may_fetch: true }
    }

    /// The layers that are to be offered.
    pub fn own_layers(&self) -> &HashSet<LayerId> {
        &self.own_layers
    }

    /// Loads the layers, with all but the DEMs shown. Which DEMs are shown decides the terrain.
    fn load(&self, previous: &LoadedLayers, cache: &Cache, progress: &Progress) -> Result<LoadedLayers> {
        let load = |document: &Document, previous: &LoadedLayers| {
            let request = LoadRequest::new(document, cache).with_previous(previous).with_may_choose_frame(false);
            LoadedLayers::load(request, progress)
        };
        let loaded = load(&self.document, previous)?;
        let shows_dem = loaded.layers.iter().any(|open_layer| open_layer.dem().is_some() && open_layer.is_shown());
        let mut document = self.document.clone();
        for (entry, open_layer) in document.layers.iter_mut().zip(&loaded.layers) {
            entry.visible |= open_layer.dem().is_none() || !shows_dem;
        }
        if document.layers == self.document.layers { Ok(loaded) } else { load(&document, &loaded) }
    }
}

impl PartialEq for OfferRequest {
    fn eq(&self, other: &Self) -> bool {
        let Self { document, own_layers, may_fetch } = self;
        document.has_same_content(&other.document) && *own_layers == other.own_layers && *may_fetch == other.may_fetch
    }
}

impl Offers {
    /// The offers that follow these. Files that `loaded` has open are not opened again. A layer that now fails keeps its
    /// offer, since a wrong style must not take its content away.
    pub fn updated(
        &self,
        request: &OfferRequest,
        scene_name: &str,
        loaded: &LoadedLayers,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<Self> {
        let new_pieces = || Arc::new(OfferedPieces { encoded: EncodedPieces::new(cache), signed: Mutex::default() });
        let mut offers = self.only(&request.own_layers);
        offers.pieces.get_or_insert_with(new_pieces);
        offers.warnings.clear();
        let loaded = Arc::new(request.load(loaded, cache, progress)?);
        let Ok(mut builder) = SceneBuilder::new(&loaded, cache, None) else { return Ok(offers) };
        let is_own = |open_layer: &&OpenLayer| request.own_layers.contains(&open_layer.layer.id);
        let is_own_terrain = loaded.layers.iter().filter(|layer| layer.dem().is_some()).all(|layer| is_own(&layer));
        let terrain = builder.describe_terrain().filter(|_| request.may_fetch || is_own_terrain);
        for open_layer in loaded.layers.iter().filter(is_own).filter(|open_layer| open_layer.failure().is_none()) {
            let id = open_layer.layer.id;
            let Some(offer) = builder.offer_layer(open_layer, terrain.as_ref())? else { continue };
            let description = offer.to_text();
            if let Some(cause) = builder.why_not_shared(open_layer, &description) {
                let message = format!("The others cannot see {}: {cause}", open_layer.layer.name);
                offers.warnings.push(Diagnostic::warning(DiagnosticCode::SkippedData, message).with_layer(id));
                continue;
            }
            // An earlier encoder of the same set may have done work that is worth keeping.
            let with_encoder = |served_id: SetId| {
                let scene_id = served_id.in_scene(scene_name);
                let earlier = self.layers.get(&id).and_then(|earlier| earlier.sets.get(&scene_id));
                Some((scene_id, earlier.or(builder.sets.get(&served_id))?.clone()))
            };
            let sets = offer.sets().iter().map(|set| set.id).filter_map(with_encoder).collect();
            offers.layers.insert(id, Arc::new(OfferedLayer { id, description, sets, loaded: loaded.clone() }));
        }
        offers.warnings.append(&mut builder.warnings);
        Ok(offers)
    }

    /// These offers without those of other layers.
    pub fn only(&self, kept: &HashSet<LayerId>) -> Self {
        let mut offers = self.clone();
        offers.layers.retain(|id, _| kept.contains(id));
        offers
    }

    /// The text that tells the others about each layer. It holds no path, URL or SQL.
    pub fn descriptions(&self) -> impl Iterator<Item = (LayerId, &str)> {
        self.layers.values().map(|layer| (layer.id, &layer.description[..]))
    }

    /// The layers that opened, and cannot be offered.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The sets that [`Self::read`] can give.
    pub fn sets(&self) -> impl Iterator<Item = SetId> {
        self.layers.values().flat_map(|layer| layer.sets.keys().copied())
    }

    /// Reads a range of a piece. `sign` is given the piece's head. `None` if there is no such piece, or it is shorter.
    ///
    /// The first read of a piece encodes it, which may have to wait for a pass over the whole file.
    pub fn read(
        &self,
        id: ContentId,
        range: Range<usize>,
        sign: impl FnOnce(&[u8]) -> Option<[u8; 64]>,
        progress: &Progress,
    ) -> Result<Option<SignedRange>> {
        let offered = self.layers.values().find_map(|layer| Some((layer, layer.sets.get(&id.set)?)));
        let Some(((layer, set), pieces)) = offered.zip(self.pieces.as_ref()) else { return Ok(None) };
        let recent = pieces.signed.lock().get(id);
        if let Some(piece) = recent {
            return Ok(SignedRange::of(&piece, range));
        }
        let Some(encoded) = pieces.encoded.get(set, id.key, || layer.check_files(), progress)? else { return Ok(None) };
        let mut piece = to_piece(id, &encoded.to_quality_layers())?;
        piece.signature = Some(piece.head().and_then(sign).ok_or(Error::Bug("signing a piece"))?);
        let range = SignedRange::of(&piece, range);
        pieces.signed.lock().insert(id, Arc::new(piece), |_| false);
        Ok(range)
    }
}

impl OfferedLayer {
    /// A DEM's pieces may have been blended from all the DEMs.
    fn check_files(&self) -> Result<()> {
        let is_dem = self.loaded.layer(self.id).is_some_and(|open_layer| open_layer.dem().is_some());
        let is_read = |other: &&OpenLayer| other.layer.id == self.id || (is_dem && other.dem().is_some());
        check_files_are_unchanged(self.loaded.layers.iter().filter(is_read))
    }
}

impl SceneBuilder<'_> {
    fn offer_layer(
        &mut self,
        open_layer: &OpenLayer,
        terrain: Option<&TerrainDescription>,
    ) -> Result<Option<LayerOffer>> {
        let Some(description) = self.describe_layer(open_layer)? else { return Ok(None) };
        let entry = open_layer.entry();
        // With one owner for the terrain, no two descriptions depend on each other.
        let bottom = self.site.heights.sources.laid.first().map(|input| &input.placed.raster);
        let terrain =
            terrain.filter(|_| open_layer.dem().zip(bottom).is_some_and(|(dem, bottom)| dem.contains(bottom)));
        let mut blended = self.loaded.layers.iter().filter(|other| terrain.is_some() && other.dem().is_some());
        let summary = OfferSummary {
            role: open_layer.role().or(open_layer.dem().map(|_| Role::Elevation)),
            ramp: entry.ramp,
            cell_size_m: entry.cell_size_m,
            height_scale: entry.height_scale,
            unit: entry.unit,
            size_hint: description.size_hint().map(|bytes| bytes.try_into().unwrap_or(u32::MAX)),
            is_web_map: is_from_web_map(entry) || blended.any(|other| is_from_web_map(other.entry())),
        };
        let mut offer = LayerOffer::new(summary, description);
        offer.terrain = terrain.cloned();
        offer.frame = matches!(offer.layer, LayerDescription::Imagery { .. }).then(|| (&self.site.frame).into());
        offer.attribution = open_layer.info().and_then(|info| info.attribution.clone());
        let mut style = entry.style.clone();
        self.complete_style(open_layer, &mut style);
        offer.guessed_style = GuessedStyle::between(&entry.style, style);
        Ok(Some(offer))
    }

    /// Why the others would refuse a layer.
    fn why_not_shared(&self, open_layer: &OpenLayer, description: &str) -> Option<String> {
        let own_crs = open_layer.info().and_then(|info| info.crs.as_ref());
        if own_crs.is_some_and(|crs| !is_self_contained_wkt(crs.wkt())) {
            return Some(Crs::NOT_SELF_CONTAINED.into());
        }
        let limit_mib = MAX_DESCRIPTION_BYTES >> 20;
        let cause = || format!("its description is over {limit_mib} MiB; join its files into one with gdalbuildvrt");
        (description.len() > MAX_DESCRIPTION_BYTES).then(cause)
    }
}
