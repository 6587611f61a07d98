//! Changes the paths of layers whose files have moved.

use std::path::Path;

use escarp_engine::session::LayerStatus;
use escarp_scene::LayerId;

use crate::window::actions::Actions;
use crate::window::context::PanelContext;

/// Relinks a layer to `new_path`. Other layers that failed to open are relinked too, if their files moved the same way.
pub fn relink(id: LayerId, new_path: &Path, context: &PanelContext, actions: &mut Actions) {
    let Some(old_path) = context.document.layer(id).map(|layer| &layer.path) else { return };
    let moved_path = |path: &Path| {
        if path == old_path {
            return Some(new_path.to_owned());
        }
        old_path.ancestors().zip(new_path.ancestors()).skip(1).find_map(|(old_folder, new_folder)| {
            Some(new_folder.join(path.strip_prefix(old_folder).ok()?)).filter(|candidate| candidate.exists())
        })
    };
    actions.edit(context, |draft| {
        for layer in &mut draft.layers {
            if matches!(context.session.layer_status(layer.id), LayerStatus::Failed(_))
                && let Some(path) = moved_path(&layer.path)
            {
                layer.path = path;
            }
        }
    });
}
