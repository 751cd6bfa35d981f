//! HTTP from outside: the agent's pages, security and unruly clients, and how commands sign in and pass proxies.

mod client;
mod clients;
#[path = "../support/fleet.rs"]
#[allow(dead_code, reason = "one plain run is enough here")]
mod fleet;
mod kubeconfig_proxy;
mod pages;
mod pki;
mod security;
mod sign_in;
mod site;
#[path = "../support/mod.rs"]
mod support;

use support::prometheus;
