//! Tests of the real binary, against real origins and real Chrome.

mod harness;
