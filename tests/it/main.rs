//! Tests of the real binary, against real origins and real Chrome.

mod cache;
mod commands;
mod demo;
mod gateway;
mod harness;
mod proxy;
mod scheme;
mod settings;
