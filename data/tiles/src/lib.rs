//! Escarp's tile payloads, meshes and pager.
