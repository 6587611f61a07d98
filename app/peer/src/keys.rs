//! The keys of a shared scene.
//!
//! The *edit key* signs every edit, and its public half names the scene. So any peer can pass edits on, and each
//! receiver checks them itself. The *view secret* is derived from the edit key, and opens a connection.

use iroh::{PublicKey, SecretKey, Signature};

/// What an invitation lets its holder do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// See the scene, and change it only for oneself.
    View,
    /// Also change it for everyone.
    Edit,
}

#[derive(Clone)]
pub(crate) struct SceneKeys {
    pub scene_id: PublicKey,
    pub view_secret: [u8; 32],
    pub edit_key: Option<SecretKey>,
}

impl SceneKeys {
    pub fn generate() -> Self {
        Self::of_editor(SecretKey::generate())
    }

    pub fn of_editor(edit_key: SecretKey) -> Self {
        let view_secret = blake3::derive_key("Escarp 1 view secret", &edit_key.to_bytes());
        Self { scene_id: edit_key.public(), view_secret, edit_key: Some(edit_key) }
    }

    pub fn access(&self) -> Access {
        if self.edit_key.is_some() { Access::Edit } else { Access::View }
    }

    /// `None` if these keys do not give that much access.
    pub fn limited_to(&self, access: Access) -> Option<Self> {
        let edit_key = self.edit_key.clone().filter(|_| access == Access::Edit);
        (access <= self.access()).then(|| Self { edit_key, ..self.clone() })
    }

    /// Signs with the edit key, if there is one. `purpose` keeps one kind of signature from passing for another.
    pub fn sign(&self, purpose: &str, bytes: &[u8]) -> Option<Signature> {
        Some(self.edit_key.as_ref()?.sign(&blake3::derive_key(purpose, bytes)))
    }

    pub fn is_signed_by_editor(&self, purpose: &str, bytes: &[u8], signature: &Signature) -> bool {
        self.scene_id.verify(&blake3::derive_key(purpose, bytes), signature).is_ok()
    }

    /// The name under which the scene's content is kept apart from all other.
    pub fn content_name(&self) -> String {
        self.fingerprint()[..16].into()
    }

    /// A name for the scene that is no secret, for folders and paths.
    pub fn fingerprint(&self) -> String {
        data_encoding::HEXLOWER.encode(&self.scene_id.as_bytes()[..16])
    }
}
