//! Tests of one replica against edits that no honest peer would make.
