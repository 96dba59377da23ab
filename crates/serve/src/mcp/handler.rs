//! Answers each MCP request from the skills as they are at that moment.

use std::sync::Arc;

use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use savoir_runtime::{Budget, Runtime, ScriptOptions, Skill, Trigger};
use savoir_skill::text::shorten;
use savoir_system::{Error, ErrorKind};
use serde_json::{Value, json};

use super::skills::{Skills, is_served};
use super::{catalog, extension, paging};
use crate::caller::Caller;
use crate::log;
use crate::tools::{self, Call};

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Answer<T> = Result<T, ErrorData>;

const SKILLS_A_PAGE: usize = 100;
const NAMES_A_PAGE: usize = 1000;

#[derive(Clone)]
pub(super) struct Server {
    pub(super) skills: Skills,
    pub(super) caller: Arc<Caller>,
    pub(super) budget: Budget,
    pub(super) scripts: Option<ScriptOptions>,
    /// Clients from before subscriptions are told of changes unasked, where the transport allows.
    pub(super) pushes_changes: bool,
}

impl Server {
    /// Disk work stays off the thread that serves the protocol.
    async fn with_skills<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Runtime, &Caller) -> Result<T, Error> + Send + 'static,
    ) -> Answer<T> {
        let (skills, caller) = (self.skills.clone(), Arc::clone(&self.caller));
        let done = tokio::task::spawn_blocking(move || work(&*skills.current()?, &caller)).await;
        done.map_err(|error| ErrorData::internal_error(error.to_string(), None))?
            .map_err(|error| protocol_error(&error))
    }

    /// One page of the skills for a reader, and the cursor of the next.
    async fn page<T: Send + 'static>(
        &self,
        request: Page,
        size: usize,
        reader: Reader,
        item: fn(Skill<'_>) -> Option<T>,
    ) -> Answer<(Vec<T>, Option<String>)> {
        self.with_skills(move |runtime, _| {
            let skills: Vec<Skill<'_>> = match reader {
                Reader::User => runtime.skills().filter(|skill| is_served(*skill)).collect(),
                Reader::Model => runtime.offered().collect(),
            };
            let cursor = request.and_then(|request| request.cursor);
            let (skills, next) = paging::page(skills.into_iter(), cursor.as_deref(), size)?;
            Ok((skills.into_iter().filter_map(item).collect(), next))
        })
        .await
    }
}

/// Who may pick from a list. Most agents give their model a tool that reads resources.
enum Reader {
    User,
    Model,
}

fn protocol_error(error: &Error) -> ErrorData {
    match error.kind() {
        ErrorKind::Io => ErrorData::internal_error(error.one_line(), None),
        _ => ErrorData::invalid_params(error.one_line(), None),
    }
}

fn tool(spec: tools::Spec, catalog: &str) -> Tool {
    let extra = if spec.name == tools::ACTIVATE && !catalog.is_empty() {
        format!("\n{catalog}")
    } else {
        String::new()
    };
    let schema = spec.schema.as_object().cloned().unwrap_or_default();
    let mut tool = Tool::new(spec.name, format!("{}{extra}", spec.description), schema);
    tool.annotations = Some(ToolAnnotations::new().read_only(spec.name != tools::RUN));
    // Claude Code otherwise shows a model only the tool's name.
    tool.meta = json!({"anthropic/alwaysLoad": true})
        .as_object()
        .cloned()
        .filter(|_| spec.name == tools::SEARCH)
        .map(Into::into);
    tool
}

fn prompt(skill: Skill<'_>) -> Option<Prompt> {
    let argument = PromptArgument::new("request")
        .with_description("What to do with the skill")
        .with_required(false);
    Some(Prompt::new(skill.id(), Some(shorten(skill.description(), 200)), Some(vec![argument])))
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_skills();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("savoir", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Page, _: Context) -> Answer<ListToolsResult> {
        let specs = tools::specs(self.scripts.is_some());
        // The budget covers every description, not the catalog alone.
        let budget = self.budget.less(specs.iter().map(|spec| spec.description.len() + 1).sum());
        let catalog = self
            .with_skills(move |runtime, caller| Ok(catalog::text(runtime, caller, budget)))
            .await?;
        Ok(ListToolsResult::with_all_items(
            specs.into_iter().map(|spec| tool(spec, &catalog)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: Context,
    ) -> Answer<CallToolResponse> {
        let scripts = self.scripts.clone();
        if tools::specs(scripts.is_some()).iter().all(|spec| spec.name != request.name) {
            return Err(ErrorData::invalid_params(
                format!("there is no tool named `{}`", request.name),
                None,
            ));
        }
        tracing::debug!(tool = %request.name, "a tool was called");
        let call = Call::parse(&request.name, Value::Object(request.arguments.unwrap_or_default()));
        let answer = self
            .with_skills(move |runtime, caller| {
                Ok(call.and_then(|call| call.answer(runtime, caller, scripts.as_ref())))
            })
            .await?;
        let result = match answer {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.one_line())]),
        };
        Ok(result.into())
    }

    async fn list_prompts(&self, request: Page, _: Context) -> Answer<ListPromptsResult> {
        let (prompts, next_cursor) = self.page(request, NAMES_A_PAGE, Reader::User, prompt).await?;
        Ok(ListPromptsResult { next_cursor, ..ListPromptsResult::with_all_items(prompts) })
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Answer<GetPromptResponse> {
        let asked = request
            .arguments
            .as_ref()
            .and_then(|it| it.get("request")?.as_str())
            .filter(|it| !it.is_empty())
            .map(String::from);
        let request_text = asked.clone().unwrap_or_default();
        // A prompt is the user's own choice, so it loads a manual-only skill too.
        let instructions = self
            .with_skills(move |runtime, caller| {
                let activation =
                    runtime.activate(runtime.find(&request.name)?, Trigger::Explicit)?;
                if caller.is_logged {
                    log::add_choice(caller, activation.skill, &request_text);
                }
                Ok(caller.with_way_to_files(activation).text)
            })
            .await?;
        let messages = [instructions]
            .into_iter()
            .chain(asked)
            .map(|text| PromptMessage::new_text(Role::User, text));
        Ok(GetPromptResult::new(messages.collect()).into())
    }

    async fn list_resources(&self, request: Page, _: Context) -> Answer<ListResourcesResult> {
        let (resources, next_cursor) =
            self.page(request, NAMES_A_PAGE, Reader::Model, extension::resource).await?;
        Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(resources) })
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        let read = self
            .with_skills(move |runtime, caller| Ok(extension::read(runtime, caller, &request.uri)))
            .await?;
        let contents = read.map_err(|error| match error.kind() {
            ErrorKind::NotFound => ErrorData::resource_not_found(error.one_line(), None),
            _ => protocol_error(&error),
        })?;
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn list_skills(&self, request: Page, _: Context) -> Answer<ListSkillsResult> {
        let (skills, next_cursor) = self
            .page(request, SKILLS_A_PAGE, Reader::Model, |skill| extension::entry(skill).ok())
            .await?;
        Ok(ListSkillsResult { next_cursor, ..ListSkillsResult::with_all_items(skills) }
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private))
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        _: Context,
    ) -> Answer<GetSkillResult> {
        let entry = self
            .with_skills(move |runtime, caller| extension::get(runtime, caller, &request.uri))
            .await?;
        Ok(GetSkillResult::new(entry).with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.supported_by(&self.get_info().capabilities))
    }

    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        let (mut changes, sink) = (self.skills.changes_from_now(), context.sink());
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                Ok(()) = changes.changed() => {}
            }
            // Each fails when the client did not ask for it.
            let _ = tokio::join!(
                sink.notify_tool_list_changed(),
                sink.notify_prompt_list_changed(),
                sink.notify_resource_list_changed()
            );
        }
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (mut changes, peer, pushes) =
            (self.skills.changes_from_now(), context.peer, self.pushes_changes);
        tokio::spawn(async move {
            while pushes && changes.changed().await.is_ok() {
                let _ = tokio::join!(
                    peer.notify_tool_list_changed(),
                    peer.notify_prompt_list_changed(),
                    peer.notify_resource_list_changed()
                );
            }
        });
    }
}
