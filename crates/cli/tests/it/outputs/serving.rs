//! `mcp` with a client on standard input, and `chat` with a mock model on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::session::{Format, Session};

pub(crate) struct McpClient {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl McpClient {
    /// Starts a server, and returns its reply to `initialize` too.
    pub(crate) fn start(command: &mut Command) -> (Self, Value) {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, replies };
        let greeting = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        });
        let reply = client.ask("initialize", &greeting);
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        (client, reply)
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub(crate) fn ask(&mut self, method: &str, params: &Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let lines = self.replies.by_ref().lines();
        let mut messages = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        // A notification has no id.
        messages.find(|message| message["id"] == 1).expect("the server ended without a reply")
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        // This closes the server's input, which ends it.
        let _ = self.server.wait();
    }
}

fn tool_call(name: &str, arguments: Value) -> (&'static str, Value) {
    ("tools/call", json!({"name": name, "arguments": arguments}))
}

fn add_greeting_skill(session: &Session) {
    session.sandbox.skill("skills/greet", "Greets a visitor.");
    session.sandbox.script("skills/greet/scripts/greet.sh", "#!/bin/sh\necho hello\n");
    session.sandbox.write("skills/greet/assets/logo.png", [0x89, 0xff, 0x00]);
}

pub(super) fn mcp(session: &mut Session) {
    add_greeting_skill(session);
    session.run_text("mcp --skills-dir nothing");
    if session.format == Format::Text {
        return;
    }
    let mut server = session.sandbox.command(&["mcp", "--allow-scripts", "--skills-dir", "skills"]);
    let (mut client, greeting) = McpClient::start(&mut server);
    session.note(&format!("> initialize\n{greeting:#}\n\n"));
    session.documents.push(("mcp:initialize".into(), greeting));

    let script = json!({"name": "greet", "path": "scripts/greet.sh"});
    for (method, params) in [
        ("tools/list", json!({})),
        tool_call("search_skills", json!({"query": "Greet this visitor"})),
        tool_call("activate_skill", json!({"name": "greet"})),
        tool_call("activate_skill", json!({"name": "nothing"})),
        tool_call("read_skill_resource", script.clone()),
        tool_call("run_skill_script", script),
        tool_call("nothing", json!({})),
        ("prompts/list", json!({})),
        ("prompts/get", json!({"name": "greet", "arguments": {"request": "Say hello"}})),
        ("resources/list", json!({})),
        ("resources/read", json!({"uri": "skill://greet/SKILL.md"})),
        ("resources/read", json!({"uri": "skill://greet/assets/logo.png"})),
        ("skills/list", json!({})),
        ("skills/get", json!({"uri": "skill://greet/SKILL.md"})),
    ] {
        let reply = client.ask(method, &params);
        session.note(&format!("> {method} {params}\n{reply:#}\n\n"));
        let source = match (method, params["name"].as_str()) {
            ("tools/call", Some(tool)) => format!("mcp:{method}:{tool}"),
            _ => format!("mcp:{method}"),
        };
        // Each tool has its own parameters, so each is a document of its own too.
        for tool in reply["result"]["tools"].as_array().into_iter().flatten() {
            let name = tool["name"].as_str().unwrap();
            session.documents.push((format!("{source}:{name}"), tool.clone()));
        }
        session.documents.push((source, reply));
    }
}

pub(super) fn chat(session: &mut Session) {
    add_greeting_skill(session);
    session.run("chat -p hello --skills-dir skills");

    let arguments = json!({"name": "greet", "path": "scripts/greet.sh"}).to_string();
    let function = json!({"name": "read_skill_resource", "arguments": arguments});
    let call = json!({"index": 0, "id": "1", "type": "function", "function": function});
    let url = start_model(vec![json!({"tool_calls": [call]}), json!({"content": "Hello."})]);
    let settings = format!("[chat]\nmodel = \"mock\"\nbase-url = \"{url}\"\n");
    session.sandbox.write("~/.config/savoir/config.toml", settings);
    session.run("chat -p '$greet me, and $greeet' --skills-dir skills");
}

/// Streams one of `deltas` for each request, in OpenAI's protocol. Returns its address.
fn start_model(deltas: Vec<Value>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for delta in deltas {
            let (mut stream, _) = listener.accept().unwrap();
            skip_request(&stream);
            let chunk = json!({"choices": [{"index": 0, "delta": delta}]});
            let head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close";
            write!(stream, "{head}\r\n\r\ndata: {chunk}\n\ndata: [DONE]\n\n").unwrap();
        }
    });
    url
}

fn skip_request(stream: &TcpStream) {
    let mut reader = BufReader::new(stream);
    let mut length = 0;
    for header in reader.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty()) {
        if let Some(value) = header.to_lowercase().strip_prefix("content-length:") {
            length = value.trim().parse().unwrap();
        }
    }
    reader.read_exact(&mut vec![0; length]).unwrap();
}
