//! Listen addresses, written as other Prometheus exporters take them.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;
use std::{fmt, io};

use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, lookup_host};

const BACKLOG: i32 = 1024;
/// Left alone, the kernel buffers megabytes for a client that never reads, and charges them to our container.
const SEND_BUFFER_BYTES: usize = 32 * 1024;

/// `HOST:PORT`, or `:PORT` for every interface.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListenAddress {
    host: String,
    port: u16,
}

impl FromStr for ListenAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str = "expected HOST:PORT, such as 127.0.0.1:9763 or [::1]:9763, or :PORT for every interface";
        let (host, port) = text.rsplit_once(':').ok_or(FORMS)?;
        // Only an IPv6 address in brackets may hold any of these characters.
        if host.contains([':', '/', '[', ' ']) && text.parse::<SocketAddr>().is_err() {
            return Err(FORMS);
        }
        Ok(Self { host: host.to_owned(), port: port.parse().map_err(|_| "the port must be a number up to 65535")? })
    }
}

impl fmt::Display for ListenAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

impl ListenAddress {
    pub(super) async fn bind(&self) -> io::Result<TcpListener> {
        if self.host.is_empty() {
            return match listen((Ipv6Addr::UNSPECIFIED, self.port).into()) {
                // Any failure other than a port in use is taken to mean that the host has no IPv6.
                Err(error) if error.kind() != io::ErrorKind::AddrInUse => {
                    listen((Ipv4Addr::UNSPECIFIED, self.port).into())
                }
                bound => bound,
            };
        }
        // IPv4 first, as Go's exporters choose for a name such as `localhost`.
        let address = lookup_host(self.to_string()).await?.min_by_key(SocketAddr::is_ipv6);
        listen(address.ok_or(io::ErrorKind::AddrNotAvailable)?)
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    // Accepted sockets inherit these two.
    socket.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    socket.set_tcp_nodelay(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    TcpListener::from_std(socket.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_forms_are_accepted() {
        for text in [":9763", "127.0.0.1:0", "[::1]:9763", "localhost:80"] {
            assert_eq!(text.parse::<ListenAddress>().unwrap().to_string(), text);
        }
    }

    #[tokio::test]
    async fn a_port_alone_takes_both_kinds_of_address() {
        let listener = ":0".parse::<ListenAddress>().unwrap().bind().await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let has_ipv6 = std::net::TcpListener::bind("[::1]:0").is_ok();
        for host in ["127.0.0.1", "127.0.0.2"].into_iter().chain(has_ipv6.then_some("::1")) {
            assert!(std::net::TcpStream::connect((host, port)).is_ok(), "{host}");
        }
    }

    #[test]
    fn near_misses_are_refused() {
        for text in ["", "9763", "localhost", "::1:9763", "http://localhost:9763", ":65536", "[::1]", "[x]:1"] {
            assert!(text.parse::<ListenAddress>().is_err(), "{text}");
        }
    }
}
