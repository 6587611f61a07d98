//! Tests of the live view, with a backend that only records what it is asked to do.
