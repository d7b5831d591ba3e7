//! Tests of the real binary, against real origins and real Chrome.

mod admin;
mod cache;
mod chrome;
mod commands;
mod crawlers;
mod demo;
mod disk;
mod egress;
mod fidelity;
mod fleet;
mod gateway;
mod harness;
mod inspect;
mod isolation;
mod logs;
mod markdown;
mod overload;
mod pagers;
mod proxy;
mod reload;
mod render_api;
mod scheme;
mod settings;
mod statuses;
mod timing;
mod tls;
