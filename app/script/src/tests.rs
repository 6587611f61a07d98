//! Tests of the protocol, through a real socket.
