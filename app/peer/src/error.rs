//! Why a scene cannot be shared or joined.

use escarp_core::{Diagnostic, DiagnosticCode, Severity};

/// Why a scene cannot be shared, joined or changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PeerError {
    /// The socket cannot be opened. The text has the address and the cause.
    #[error("cannot listen on {0}")]
    Listen(String),
    /// No peer answered. The text lists the addresses that were tried.
    #[error(
        "the peer that gave this invitation does not answer at {0}. It may have left, or a firewall may be in the way; \
         between offices, share through a relay"
    )]
    Unreachable(String),
    /// The peer answered, and did not accept the invitation.
    #[error("the peer refused the invitation. {0}")]
    Refused(&'static str),
    /// Several invitations were given, and they are not to one scene.
    #[error("the invitations are to different scenes; only one can be joined at a time")]
    DifferentScenes,
    /// The user holds an invitation to view.
    #[error("you were invited to view this scene, and not to edit it")]
    ViewOnly,
    /// Someone else has locked an entry. The text is their name.
    #[error("{0} has locked it")]
    Locked(String),
    /// A stated limit has been reached. The text says which.
    #[error("{0}")]
    Limit(String),
    /// No peer confirmed an edit in time.
    #[error("no peer has confirmed the change, so it may not have been made")]
    NotAcknowledged,
    /// A file cannot be read or written, or the work was cancelled.
    #[error(transparent)]
    Data(#[from] escarp_core::Error),
}

impl From<PeerError> for Diagnostic {
    fn from(error: PeerError) -> Self {
        let code = match error {
            PeerError::Data(error) => return error.into(),
            PeerError::Unreachable(_) | PeerError::NotAcknowledged => DiagnosticCode::Offline,
            _ => DiagnosticCode::File,
        };
        Self::new(Severity::Error, code, error.to_string())
    }
}
