//! Opens the vector layers and the models of a served scene.
//!
//! A table, and a drawing's linework, are fetched whole. Of a model's faces only the first quality layer is, and the
//! views ask for the others.

use std::sync::Arc;

use escarp_core::{PyramidId, Result};
use escarp_tiles::coding::CodingError;

use super::DescriptionOpener;
use crate::kinds::LayerData;
use crate::kinds::model::model_data;
use crate::kinds::vector::vector_data;
use crate::source::served::{
    ContentSet, ModelDescription, OBJECT_ROOT, SetDescription, SetId, SymbolDescription, VectorDescription,
};
use crate::source::{EXACT_MESHES, Model, Table, fetch_faces};
use crate::vector::ModelSymbol;

impl DescriptionOpener<'_> {
    pub(super) fn open_vectors(&self, description: &VectorDescription) -> Result<Arc<dyn LayerData>> {
        let symbol = description.symbol.as_ref().map(|symbol| self.open_symbol(symbol)).transpose()?;
        let mut table = Table::fetch(self.set(description.table), &self.client.path(), self.cache, self.progress)?;
        table.stamps = self.versions.clone();
        Ok(vector_data(Arc::new(table), symbol))
    }

    pub(super) fn open_model(&self, description: &ModelDescription) -> Result<Arc<dyn LayerData>> {
        let faces = description.faces.map(|id| self.set(id));
        let mut model = Model::fetch(self.set(description.drawing), &self.client.path(), self.cache, self.progress)?;
        if let Some((faces, served)) = faces.zip(model.served.as_mut()) {
            model.pieces = fetch_faces(&faces, CodingError::ANY, self.progress)?;
            served.faces = Some(faces);
        }
        model.stamps = self.versions.clone();
        model.check_served().map(|()| model_data(Arc::new(model)))
    }

    /// A symbol is drawn at any distance at once, so its meshes are fetched exact.
    fn open_symbol(&self, &SymbolDescription { faces, unit_m }: &SymbolDescription) -> Result<ModelSymbol> {
        let set = self.set(faces);
        let mut model = Model::default();
        model.pieces = fetch_faces(&set, EXACT_MESHES, self.progress)?;
        model.path = self.client.path();
        model.unit_m = unit_m.filter(|&unit_m| unit_m > 0.0);
        model.content_id = PyramidId(faces.0);
        let mut symbol = ModelSymbol::new(Arc::new(model)).ok_or_else(|| self.invalid())?;
        symbol.served_faces = Some(set);
        Ok(symbol)
    }

    fn set(&self, id: SetId) -> ContentSet {
        self.client.set(SetDescription { id, root: OBJECT_ROOT })
    }
}
