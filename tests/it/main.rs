//! Tests of the real binary, against real origins and real Chrome.

mod cache;
mod commands;
mod demo;
mod fidelity;
mod gateway;
mod harness;
mod inspect;
mod isolation;
mod logs;
mod proxy;
mod reload;
mod scheme;
mod settings;
mod statuses;
mod timing;
mod tls;
