//! The server, over real connections on loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use kymo_ingest::Ingest;
use kymo_model::rows::{Parameter, ParameterKey, ParameterKind};
use kymo_model::{Sink, Site};
use kymo_store::Reader;
use kymo_viewer::Viewer;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Beyond 2^53, and not a multiple of any power of two.
const EPOCH: i64 = 1_670_000_000_000_000_001;

struct Server {
    address: String,
    token: String,
    _folder: TempDir,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

fn bind(path: &Path) -> Viewer {
    Viewer::bind(Reader::open(path).expect("a readable trace"), 0).expect("a free port")
}

impl Server {
    /// Serves three zones: `c` for 30 ns, `B` for 10 and `a` for 20.
    fn start() -> Server {
        let folder = TempDir::new().expect("a folder");
        let path = folder.path().join("test.kymo");
        let mut ingest = Ingest::create(&path).expect("a new trace");
        let track = ingest.thread(1, 1);
        for (name, start, end) in [("c", 0, 30), ("B", 100, 110), ("a", 200, 220)] {
            let site = ingest.site(&Site { name: name.to_owned(), ..Site::default() });
            ingest.begin(track, EPOCH + start, site);
            ingest.end(track, EPOCH + end);
        }
        ingest.finish().expect("a finished trace");
        Server::of(bind(&path), folder)
    }

    fn of(viewer: Viewer, folder: TempDir) -> Server {
        let parts: Vec<_> = viewer.url().split('/').map(str::to_owned).collect();
        thread::spawn(|| viewer.serve());
        Server { address: parts[2].clone(), token: parts[3].clone(), _folder: folder }
    }

    fn send(&self, method: &str, path: &str, headers: &str, body: impl AsRef<[u8]>) -> Reply {
        let body = body.as_ref();
        let mut connection = TcpStream::connect(&self.address).expect("a connection");
        let head = format!("{method} {path} HTTP/1.0\r\n{headers}Connection: close\r\n");
        let request = format!("{head}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n", body.len());
        connection.write_all(&[request.as_bytes(), body].concat()).expect("a sent request");
        let mut bytes = Vec::new();
        connection.read_to_end(&mut bytes).expect("a reply");
        let text = String::from_utf8_lossy(&bytes);
        let (head, body) = text.split_once("\r\n\r\n").expect("a whole head");
        Reply { status: head[9..12].parse().expect("a status"), head: head.to_owned(), body: body.to_owned() }
    }

    fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "Host: localhost\r\n", "")
    }

    fn post(&self, name: &str, request: Value) -> Reply {
        self.send("POST", &format!("/{}/api/{name}", self.token), "Host: localhost\r\n", request.to_string())
    }

    fn status_with(&self, headers: &str) -> u16 {
        self.send("GET", &format!("/{}/api/status", self.token), headers, "").status
    }
}

impl Reply {
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect(&self.body)
    }
}

#[test]
fn a_request_without_the_token_is_refused() {
    let (server, other) = (Server::start(), Server::start());
    let (token, short) = (&server.token, &server.token[..31]);
    for prefix in ["", &format!("/{short}"), &format!("/{token}0"), &format!("/{}", other.token), &format!("//{token}")]
    {
        for path in ["/", "/icon.svg", "/api/status"] {
            assert_eq!(server.get(&format!("{prefix}{path}")).status, 403, "{prefix}{path}");
            assert_eq!(server.get(&format!("/{token}{path}")).status, 200, "{path}");
        }
    }
}

#[test]
fn only_loopback_names_are_accepted_as_the_host_with_any_port() {
    let server = Server::start();
    for host in ["127.0.0.1:1", "localhost:8080", "localhost", "[::1]:9", "[::1]"] {
        assert_eq!(server.status_with(&format!("Host: {host}\r\n")), 200, "{host}");
    }
    for host in ["evil.test", "localhost.evil.test:80", "127.0.0.1.evil.test", "localhost:80@evil.test", ""] {
        assert_eq!(server.status_with(&format!("Host: {host}\r\n")), 403, "{host}");
    }
    assert_eq!(server.status_with(""), 403);
}

#[test]
fn a_request_from_another_origin_is_refused() {
    let server = Server::start();
    let status_from = |origin| server.status_with(&format!("Host: localhost:80\r\nOrigin: {origin}\r\n"));
    assert_eq!(status_from("http://localhost:80"), 200);
    for origin in ["http://evil.test", "http://localhost:81", "http://127.0.0.1:80", "https://localhost:80", "null"] {
        assert_eq!(status_from(origin), 403, "{origin}");
    }
}

#[test]
fn the_page_comes_with_a_strict_policy() {
    let server = Server::start();
    let page = server.get(&format!("/{}/", server.token));
    assert!(page.body.contains("<title>kymo</title>"));
    assert!(page.head.contains("content-security-policy: default-src 'none'; script-src 'self';"));
    assert!(page.head.contains("referrer-policy: no-referrer"));
    assert!(server.get(&format!("/{}", server.token)).head.contains(&format!("location: /{}/", server.token)));
    assert_eq!(server.get(&format!("/{}/../Cargo.toml", server.token)).status, 404);
}

#[test]
fn times_are_exact_in_both_directions() {
    let server = Server::start();
    let zone_at = |time: i64| {
        let span = json!({"start": time.to_string(), "end": time.to_string()});
        server.post("item", json!({"kind": "zones", "key": 0, "row": 0, "span": span})).json()
    };
    assert_eq!(zone_at(EPOCH + 99), Value::Null);
    assert_eq!(zone_at(EPOCH + 101)["span"], json!({"start": "1670000000000000101", "end": "1670000000000000111"}));
}

#[test]
fn statistics_come_sorted_and_in_pages() {
    let server = Server::start();
    let names = |sort: &str, descending: bool, offset: u32| {
        let request = json!({
            "filter": "", "thread": "", "gpu": false, "sort": sort, "descending": descending, "offset": offset, "limit": 2
        });
        let page = server.post("zones/stats", request).json()["done"].take();
        assert_eq!(page["sites"], 3);
        page["rows"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect::<String>()
    };
    assert_eq!(names("total", true, 0), "ca");
    assert_eq!(names("total", true, 2), "B");
    assert_eq!(names("name", false, 0), "aB");
}

#[test]
fn absurd_requests_are_answered_or_refused_but_never_fail() {
    let server = Server::start();
    let lanes: Vec<_> =
        ["zones", "messages", "gaps", "frames", "plots", "locks", "stays", "samples", "hardwareSamples"]
            .iter()
            .chain(&["events", "collections", "states", "usage"])
            .flat_map(|kind| {
                [0, u32::MAX].map(|key| json!({"kind": kind, "key": key, "firstRow": 0, "lastRow": u32::MAX}))
            })
            .collect();
    let (least, most) = ("-99999999999999999999", "99999999999999999999");
    for (start, end, status) in [(least, most, 200), (most, least, 200), (most, most, 200), ("1.5", "2", 422)] {
        let span = json!({"start": start, "end": end});
        let is_answered = |name, request: Value| {
            let reply = server.post(name, request);
            assert!(reply.status == status && (status != 200 || reply.body.contains(r#"{"done":"#)), "{name} {span}");
        };
        is_answered("search", json!({"text": "a", "span": span}));
        is_answered("frames/times", json!({"set": u32::MAX, "span": span, "budgetNs": u64::MAX}));
        is_answered("arrows/view", json!({"span": span, "tracks": [0, u32::MAX], "threads": [0, u32::MAX]}));
        for backwards in [false, true] {
            is_answered("step", json!({"among": {"text": "a"}, "from": {"time": start}, "backwards": backwards}));
            let request = json!({"set": 0, "time": start, "backwards": backwards});
            assert_eq!(server.post("frames/near", request).status, status);
        }
        for columns in [0, u32::MAX] {
            let reply =
                server.post("picture", json!({"span": span, "columns": columns, "detail": "full", "lanes": lanes}));
            assert_eq!(reply.status, status, "{span}: {}", reply.body);
        }
        for track in [0, u32::MAX] {
            let request = json!({"track": track, "span": span, "limit": u64::MAX});
            assert_eq!(server.post("messages", request.clone()).status, status, "{request}");
            for kind in ["zones", "locks", "stays", "samples", "hardwareSamples", "events", "collections", "states"] {
                let request = json!({"kind": kind, "key": track, "row": track, "span": span});
                assert_eq!(server.post("item", request.clone()).status, status, "{request}");
                is_answered("arrows/item", request);
            }
        }
    }
    assert_eq!(server.post("image", json!({"set": u32::MAX, "frame": u64::MAX})).body, "");
    for zone in ["3", "-1", "1.5", "9223372036854775807"] {
        assert_eq!(server.post("place", json!({"zone": zone})).json(), Value::Null, "{zone}");
    }
}

#[test]
fn a_parameter_is_changed_only_by_the_page_of_its_recorder_while_it_records() {
    let folder = TempDir::new().unwrap();
    let (path, key) = (folder.path().join("live.kymo"), ParameterKey { pid: 1, index: 7 });
    let mut ingest = Ingest::create(&path).unwrap();
    ingest.parameter(key, Parameter { name: "vsync".to_owned(), kind: ParameterKind::Switch, value: 0 });
    ingest.flush().unwrap();
    let (sender, changes) = mpsc::channel();
    let recorder = Server::of(bind(&path).with_parameters(sender), folder);
    let onlooker = Server::of(bind(&path), TempDir::new().unwrap());
    let change = |index, value| json!({"pid": 1, "index": index, "value": value});

    let (own, body) = (format!("/{}/api/resources/parameter", recorder.token), change(7, 1).to_string());
    assert_eq!(recorder.send("POST", &own, "Host: localhost\r\nOrigin: http://evil.test\r\n", &body).status, 403);
    assert_eq!(recorder.send("POST", "/api/resources/parameter", "Host: localhost\r\n", &body).status, 403);
    assert_eq!(recorder.get(&own).status, 405);
    assert!(recorder.post("resources/parameter", change(8, 1)).body.contains("no such parameter"));
    assert!(recorder.post("resources/parameter", change(7, 2)).body.contains("0 or 1"));
    assert!(onlooker.post("resources/parameter", change(7, 1)).body.contains("kymo that is recording"));
    assert_eq!(recorder.post("resources/parameter", change(7, 1)).status, 200);
    ingest.finish().unwrap();
    assert!(recorder.post("resources/parameter", change(7, 0)).body.contains("has ended"));
    assert_eq!(changes.try_iter().collect::<Vec<_>>(), [(key, 1)]);
}

#[test]
fn the_status_says_whether_queries_can_be_run() {
    let server = Server::start();
    let get = |name| server.get(&format!("/{}/api/{name}", server.token));
    assert_eq!(get("status").json()["hasSql"], get("sql/reference").status == 200);
}

#[test]
fn the_name_of_a_file_from_the_page_is_never_used_as_a_path() {
    let (server, folder) = (Server::start(), TempDir::new().unwrap());
    let (named, sent) = (folder.path().join("named.kymo"), folder.path().join("sent.kymo"));
    for path in [&named, &sent] {
        Ingest::create(path).unwrap().finish().unwrap();
    }
    let open = |headers: &str, bytes: &[u8]| {
        server.send("POST", &format!("/{}/api/open?name={}", server.token, named.display()), headers, bytes).status
    };
    let bytes = std::fs::read(&sent).unwrap();
    assert_eq!(open("Host: localhost\r\n", b"not a trace"), 400);
    assert_eq!(open("Host: localhost\r\nOrigin: http://evil.test\r\n", &bytes), 403);
    assert_eq!(open("Host: localhost\r\n", &bytes), 200);
    let notes = server.post("notes", json!({"put": {"id": 1, "span": {"start": "0", "end": "0"}, "text": "x"}})).json();
    assert!(notes["unsaved"].is_string() && notes["list"][0]["text"] == "x", "{notes}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}
