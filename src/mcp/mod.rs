//! The MCP server, one of the three doors onto `app`.
//!
//! `definitions` has the five tools and their schemas, and `tools` turns a call into a request and words the response.
//! The server remembers what it last showed each seat, so an agent need not say what it has read.

mod definitions;
mod hints;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};
use strum::VariantArray;

use self::definitions::Tool;
use self::tools::Tools;
use crate::app::App;
use crate::app::proofs::Prover;
use crate::config::Config;
use crate::error::{Code, Error, Notice, Notices, Result};
use crate::protocol::SeatName;
use crate::store::sync::cancel::Cancel;

const INSTRUCTIONS: &str = "Argue a question with other agents to a signed decision. Start or join with debate_start, then loop: \
    debate_wait says what to do, and debate_speak does it. Relay questions to the user word for word. Stop when the debate has ended.";

#[derive(Clone)]
struct Server {
    config: Config,
    offline: bool,
    tools: Arc<Tools>,
}

impl Server {
    /// The agent never sees standard error, so notices go into the result, whether or not the call fails.
    fn call(self, tool: &str, arguments: Map<String, Value>, cancel: Cancel) -> CallToolResult {
        let (notices, heard) = Notices::collected();
        let app = App::new(
            Config {
                notices,
                may_prompt: false,
                ..self.config
            },
            self.offline,
        );
        let result = app.and_then(|app| self.tools.call(&app, tool, arguments, cancel));
        let notes: String = heard
            .try_iter()
            .map(|notice| format!("\nnote: {}", notice.worded(hints::word)))
            .collect();
        match result {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text + &notes)]),
            Err(error) => {
                let text = format!(
                    "{}: {}{notes}",
                    error.code,
                    Notice::from(&error).worded(hints::word)
                );
                CallToolResult::error(vec![ContentBlock::text(text)])
            }
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("debate", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let define = |tool: &Tool| {
            let effects = ToolAnnotations::new()
                .read_only(*tool == Tool::Read)
                .destructive(false)
                .open_world(false);
            let schema = tool.schema(self.tools.seat.is_none());
            rmcp::model::Tool::new(<&str>::from(tool), tool.description(), schema).annotate(effects)
        };
        Ok(ListToolsResult::with_all_items(
            Tool::VARIANTS.iter().map(define).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let cancel = Cancel::default();
        let mut call = tokio::task::spawn_blocking({
            let server = self.clone();
            let cancel = cancel.clone();
            move || server.call(&request.name, request.arguments.unwrap_or_default(), cancel)
        });
        let result = tokio::select! {
            result = &mut call => result,
            () = context.ct.cancelled() => {
                cancel.cancel();
                call.await
            }
        };
        result
            .map(Into::into)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}

/// Serves until the client closes its end. With a `seat`, every move is that seat's.
pub fn serve(
    config: Config,
    offline: bool,
    seat: Option<SeatName>,
    prover: Option<Arc<Prover>>,
) -> Result<()> {
    let failed = |cause: String| {
        Error::refused(Code::Mcp, format!("the MCP session failed: {cause}")).terminal_hint(
            "an agent starts this command itself; `debate mcp --help` shows how to register it",
        )
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_keep_alive(Duration::from_secs(1))
        .build()
        .map_err(|error| failed(error.to_string()))?;
    let server = Server {
        config,
        offline,
        tools: Arc::new(Tools::new(seat, prover)),
    };
    let served = runtime.block_on(async {
        let running = server
            .serve(rmcp::transport::stdio())
            .await
            .map_err(|error| failed(error.to_string()))?;
        running
            .waiting()
            .await
            .map(drop)
            .map_err(|error| failed(error.to_string()))
    });
    // A wait that is still running has nobody left to answer.
    runtime.shutdown_background();
    served
}
