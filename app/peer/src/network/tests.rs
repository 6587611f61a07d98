//! Tests of a peer against another that is careless or hostile.
