//! Tests of real peers on the loopback.
