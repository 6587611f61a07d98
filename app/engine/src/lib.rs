//! Escarp as a library: open files, edit, view and export a scene.
