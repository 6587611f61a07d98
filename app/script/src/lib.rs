//! The JSON-RPC interface through which scripts control Escarp.
