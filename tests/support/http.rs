//! Just enough HTTP, on loopback, to script a server and to send a request with any headers.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: String,
}

/// The status, the header lines, and the body.
pub type Reply = (u16, String, String);

/// Serves until the test program ends, and returns the port.
pub fn serve(respond: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> u16 {
    serve_raw(move |request, stream| write_reply(stream, &respond(request)))
}

/// For a server that takes its time, or breaks off. The connection is closed when `respond` returns.
pub fn serve_raw(
    respond: impl Fn(&Request, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
) -> u16 {
    let (listener, respond) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(respond));
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let respond = Arc::clone(&respond);
            std::thread::spawn(move || respond(&read_request(&stream)?, &mut stream).ok());
        }
    });
    port
}

pub fn write_reply(stream: &mut TcpStream, (status, headers, body): &Reply) -> io::Result<()> {
    write!(
        stream,
        "HTTP/1.1 {status} Scripted\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    )
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") {
        reader
            .read_line(&mut head)
            .ok()
            .filter(|length| *length > 0)?;
    }
    let length = head
        .to_lowercase()
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    if head.to_lowercase().contains("transfer-encoding: chunked") {
        body = read_chunks(&mut reader)?;
    }
    Some(Request {
        head,
        body: String::from_utf8_lossy(&body).into_owned(),
    })
}

fn read_chunks(reader: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let mut line = String::new();
        reader.read_line(&mut line).ok()?;
        let length = usize::from_str_radix(line.trim(), 16).ok()?;
        let mut chunk = vec![0; length + "\r\n".len()];
        reader.read_exact(&mut chunk).ok()?;
        if length == 0 {
            return Some(body);
        }
        body.extend(&chunk[..length]);
    }
}

/// Below the ports that the system hands out, so that no other test takes it before its server has started.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(20_000);
    let mut ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed)).take(1000);
    ports
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .expect("some port is free")
}

/// `start` is a method and a path. The Host header is the usual one unless `headers` has its own.
pub fn send(port: u16, start: &str, headers: &[&str], body: &str) -> Reply {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let host = format!("Host: 127.0.0.1:{port}");
    let usual =
        Some(host.as_str()).filter(|_| !headers.iter().any(|header| header.starts_with("Host:")));
    let headers: String = headers
        .iter()
        .copied()
        .chain(usual)
        .map(|header| format!("{header}\r\n"))
        .collect();
    stream
        .write_all(
            format!(
                "{start} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}",
                body.len()
            )
            .as_bytes(),
        )
        .unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (
        head[9..12].parse().unwrap(),
        head.to_owned(),
        body.to_owned(),
    )
}

/// A form, as its own page sends it.
pub fn submit(port: u16, path: &str, fields: &str) -> Reply {
    send(
        port,
        &format!("POST {path}"),
        &[
            &format!("Origin: http://127.0.0.1:{port}"),
            "Content-Type: application/x-www-form-urlencoded",
        ],
        fields,
    )
}
