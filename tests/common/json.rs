//! Calls with today's messages, written and read as protobuf JSON.

// Each test program uses a part of it.
#![allow(dead_code)]

use std::sync::LazyLock;

use gridsolve::{
    api::v1::{self, solver_service_client::SolverServiceClient},
    grid::Grid,
    server::{NamedGrid, Server, Settings},
};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, SerializeOptions};
use serde_json::{Value, json};
use tonic::{Status, transport::Channel};

static POOL: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(v1::FILE_DESCRIPTOR_SET).unwrap());

pub(crate) struct Client(SolverServiceClient<Channel>);

pub(crate) fn message<M: Message + Default>(name: &str, json: &Value) -> M {
    let descriptor = POOL.get_message_by_name(&format!("gridsolve.v1.{name}")).unwrap();
    DynamicMessage::deserialize(descriptor, json).unwrap().transcode_to().unwrap()
}

fn to_json(name: &str, message: &impl Message) -> Value {
    let descriptor = POOL.get_message_by_name(&format!("gridsolve.v1.{name}")).unwrap();
    let message = DynamicMessage::decode(descriptor, &message.encode_to_vec()[..]).unwrap();
    let options =
        SerializeOptions::new().use_proto_field_name(true).stringify_64_bit_integers(false);
    message.serialize_with_options(serde_json::value::Serializer, &options).unwrap()
}

impl Client {
    /// Starts a server that lasts as long as the test's runtime.
    pub(crate) async fn start(grids: Vec<NamedGrid>, adjust: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = Settings::default();
        settings.listen = vec!["127.0.0.1:0".parse().unwrap()];
        adjust(&mut settings);
        let server = Server::bind_with_grids(settings, grids).await.unwrap();
        let url = format!("http://{}", server.addresses()[0]);
        tokio::spawn(server.serve(std::future::pending()));
        Self(SolverServiceClient::connect(url).await.unwrap())
    }

    pub(crate) fn over(channel: Channel) -> Self {
        Self(SolverServiceClient::new(channel))
    }

    pub(crate) async fn new() -> Self {
        Self::start(Vec::new(), |_| {}).await
    }

    pub(crate) async fn stones(&mut self, request: &Value) -> Result<Value, Status> {
        let request: v1::SpreadStonesRequest = message("SpreadStonesRequest", request);
        Ok(to_json("SpreadStonesResponse", self.0.spread_stones(request).await?.get_ref()))
    }

    /// The stream, merged: its `summary` and `sites`, its lists, each of the tiles' grids as rows
    /// with `null` for not reached, and the `order` of its events but progress.
    pub(crate) async fn coverage(&mut self, request: &Value) -> Result<Value, Status> {
        self.cover(message("ComputeCoverageRequest", request)).await
    }

    pub(crate) async fn cover(
        &mut self,
        request: v1::ComputeCoverageRequest,
    ) -> Result<Value, Status> {
        let mut stream = self.0.compute_coverage(request).await?.into_inner();
        let mut merged = json!({});
        let append = |list: &mut Value, more: Vec<Value>| match list.as_array_mut() {
            Some(list) => list.extend(more),
            None => *list = more.into(),
        };
        while let Some(response) = stream.message().await? {
            assert!(response.encoded_len() <= 2 << 20);
            let Value::Object(event) = to_json("ComputeCoverageResponse", &response) else {
                panic!()
            };
            let (kind, body) = event.into_iter().next().unwrap();
            let list = |name: &str| body[name].as_array().unwrap().clone();
            match kind.as_str() {
                "progress" => continue,
                "trips" => append(&mut merged["trips"], list("trips")),
                "station_loads" => append(&mut merged["station_loads"], list("stations")),
                "zone_reports" => append(&mut merged["zones"], list("zones")),
                "tile" => {
                    for (name, grid) in
                        body.as_object().unwrap().iter().filter(|(name, _)| *name != "origin")
                    {
                        let grid = Grid::try_from(message::<v1::Grid>("Grid", grid)).unwrap();
                        let cells = grid.to_vec::<f64>();
                        append(
                            &mut merged[name],
                            cells.chunks(grid.shape().cols()).map(Value::from).collect(),
                        );
                    }
                }
                _ => merged[&kind] = body,
            }
            append(&mut merged["order"], vec![kind.into()]);
        }
        Ok(merged)
    }
}

/// Checks the values in `expected` by their dotted paths into `answer`, to 10^-7.
pub(crate) fn assert_has(answer: &Value, expected: &Value, case: &str) {
    fn agree(found: &Value, expected: &Value) -> bool {
        match (found, expected) {
            (Value::Number(a), Value::Number(b)) => {
                (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= 1e-7
            }
            (Value::Array(a), Value::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
            }
            _ => found == expected,
        }
    }
    for (path, expected) in expected.as_object().unwrap() {
        let found = answer.pointer(&format!("/{}", path.replace('.', "/"))).unwrap_or(&Value::Null);
        assert!(agree(found, expected), "{case}: {path} is {found}, not {expected}");
    }
}
