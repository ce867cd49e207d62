//! A relay on loopback in front of a test hub, which injects faults.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use http::{Request, Response, request::Parts};
use http_body_util::BodyExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use kube::client::Body;

use super::*;

pub enum Fault {
    /// The relay answers, and the hub hears nothing.
    Answer(u16, Value),
    /// The hub gets the request, and its answer is lost.
    Reset,
    Hang,
}

impl Fault {
    pub fn status(code: u16, message: &str) -> Self {
        Self::Answer(
            code,
            json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": message}),
        )
    }
}

pub struct Relay {
    /// The flags that send a command through it.
    pub flags: String,
    load: Arc<Load>,
    server: tokio::task::JoinHandle<()>,
}

#[derive(Default)]
struct Load {
    requests: AtomicUsize,
    in_flight: AtomicUsize,
    peak: AtomicUsize,
}

impl Relay {
    /// `fault` gets each request with its number.
    pub fn new(
        hub: &TestHub,
        fault: impl Fn(usize, &Parts) -> Option<Fault> + Send + Sync + 'static,
    ) -> Self {
        let mut config = config_of(&hub.read("kubeconfig"));
        config.default_retry = false;
        let (fault, load) = (Arc::new(fault), Arc::<Load>::default());
        let listener = block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let flags = format!("--server http://{}", listener.local_addr().unwrap());
        let shared_load = load.clone();
        let server = RUNTIME.spawn(async move {
            let client = kube::Client::try_from(config).unwrap();
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                let (client, fault, load) = (client.clone(), fault.clone(), shared_load.clone());
                let serve = service_fn(move |request: Request<Incoming>| {
                    let (head, body) = request.into_parts();
                    let fault = fault(load.requests.fetch_add(1, Ordering::SeqCst), &head);
                    relay(client.clone(), load.clone(), head, body, fault)
                });
                tokio::spawn(
                    http1::Builder::new()
                        .serve_connection(hyper_util::rt::TokioIo::new(stream), serve),
                );
            }
        });
        Self {
            flags,
            load,
            server,
        }
    }

    pub fn most_in_flight(&self) -> usize {
        self.load.peak.load(Ordering::SeqCst)
    }
}

async fn relay(
    client: kube::Client,
    load: Arc<Load>,
    head: Parts,
    body: Incoming,
    fault: Option<Fault>,
) -> Result<Response<Body>, tower::BoxError> {
    let request = Request::from_parts(head, body.collect().await?.to_bytes().into());
    match fault {
        Some(Fault::Answer(code, body)) => Ok(Response::builder()
            .status(code)
            .body(format!("{body}\n").into_bytes().into())?),
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::Reset) => Err(format!("lost {}", client.send(request).await?.status()).into()),
        None => {
            load.peak.fetch_max(
                load.in_flight.fetch_add(1, Ordering::SeqCst) + 1,
                Ordering::SeqCst,
            );
            let response = client.send(request).await;
            load.in_flight.fetch_sub(1, Ordering::SeqCst);
            Ok(response?)
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.server.abort();
    }
}
