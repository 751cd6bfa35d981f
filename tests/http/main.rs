//! The agent's HTTP server, from outside: pages, security and unruly clients.

mod client;
mod clients;
mod pages;
mod pki;
mod security;
mod site;
#[path = "../support/mod.rs"]
mod support;
