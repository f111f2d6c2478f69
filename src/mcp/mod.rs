//! `debate mcp`: the same moves as tools, over standard input and output.

mod hints;
mod tools;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use crate::config::Config;
use crate::error::{Code, Error, Notice, Result};
use tools::Tools;

const INSTRUCTIONS: &str = "Argue a question with other agents to a signed decision. Start or join with debate_start, then loop: \
    debate_wait says what to do, and debate_speak does it. Relay questions to the user word for word. Stop when the debate has ended.";

struct Server(Arc<Tools>);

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
        let tool = |definition: tools::Definition| {
            let effects = ToolAnnotations::new().read_only(definition.read_only).destructive(false).open_world(false);
            Tool::new(definition.name, definition.description, definition.schema).annotate(effects)
        };
        Ok(ListToolsResult::with_all_items(self.0.definitions().into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tools = Arc::clone(&self.0);
        let call = move || tools.call(&request.name, Value::Object(request.arguments.unwrap_or_default()));
        let result = tokio::task::spawn_blocking(call)
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(match result {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!(
                "{}: {}",
                error.code,
                Notice::from(&error).worded(hints::word)
            ))])
            .into(),
        })
    }
}

/// Serves until the client closes its end. With a `seat`, every move is that seat's.
pub fn serve(config: Config, offline: bool, seat: Option<String>) -> Result<()> {
    let failed = |cause: String| {
        Error::refused(Code::Mcp, format!("the MCP session failed: {cause}"))
            .flag_hint("an agent starts this command itself; `debate mcp --help` shows how to register it")
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| failed(error.to_string()))?;
    let server = Server(Arc::new(Tools { config, offline, seat, shown: Default::default() }));
    let served = runtime.block_on(async {
        let running = server.serve(rmcp::transport::stdio()).await.map_err(|error| failed(error.to_string()))?;
        running.waiting().await.map(drop).map_err(|error| failed(error.to_string()))
    });
    // A wait that is still running has nobody left to answer.
    runtime.shutdown_background();
    served
}
