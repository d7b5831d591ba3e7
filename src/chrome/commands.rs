//! The commands that we send. This is the only file that imports headless_chrome.
//!
//! Each method sends its command at once, so commands reach Chrome in the order of the calls, and
//! a reply that does not matter need not be awaited.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::BoxFuture;
pub(super) use headless_chrome::browser::default_executable;
use headless_chrome::protocol::cdp::types::Method;
use headless_chrome::protocol::cdp::{
    Browser, DOM, Debugger, Emulation, Fetch, Network, Page, Runtime, Storage, Target,
};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::event::exception;
use super::pipe::{Error, Events, Session};

/// The reply to a command that has been sent.
pub struct Reply<T>(BoxFuture<'static, Result<T, Error>>);

impl<T> IntoFuture for Reply<T> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.0
    }
}

/// Requests that Chrome pauses until we decide on them.
pub enum Interception {
    /// Before each document is asked for, and again when its head arrives.
    Documents,
    ImagesAndMedia,
    /// URLs that match, where only `*` is special.
    Urls(String),
}

impl Session {
    fn call<M, R, T>(&self, command: M, read: fn(R) -> Result<T, String>) -> Reply<T>
    where
        M: Method + Serialize + 'static,
        R: DeserializeOwned + 'static,
        T: 'static,
    {
        let (method, reply) = (M::NAME, self.send(M::NAME, command));
        Reply(Box::pin(
            async move { read(reply.await?).map_err(|message| Error::Refused { method, message }) },
        ))
    }

    fn run<M: Method + Serialize + 'static>(&self, command: M) -> Reply<()> {
        self.call(command, |_: IgnoredAny| Ok(()))
    }

    /// The product, such as `HeadlessChrome/140.0.1.2`, and the user agent.
    pub fn version(&self) -> Reply<(String, String)> {
        self.call(Browser::GetVersion(None), |version: Browser::GetVersionReturnObject| {
            Ok((version.product, version.user_agent))
        })
    }

    /// Makes a context, with cookies and storage of its own, whose traffic all goes to `proxy`.
    pub async fn create_context(&self, proxy: String) -> Result<String, Error> {
        let create = Target::CreateBrowserContext {
            dispose_on_detach: None,
            proxy_server: Some(proxy),
            proxy_bypass_list: Some("<-loopback>".into()),
            origins_with_universal_network_access: None,
        };
        let context = self.call(create, |made| text(made, "browserContextId")).await?;
        self.run(Browser::SetDownloadBehavior {
            behavior: Browser::SetDownloadBehaviorBehaviorOption::Deny,
            browser_context_id: Some(context.clone()),
            download_path: None,
            events_enabled: None,
        });
        Ok(context)
    }

    /// Closes a context with all its tabs and their processes.
    pub fn dispose_context(&self, context: String) -> Reply<()> {
        self.run(Target::DisposeBrowserContext { browser_context_id: context })
    }

    /// Opens a blank tab. Returns its session, its events and the id of its top frame.
    pub async fn create_tab(&self, context: String) -> Result<(Session, Events, String), Error> {
        let create = Target::CreateTarget {
            url: "about:blank".into(),
            browser_context_id: Some(context),
            left: None,
            top: None,
            width: None,
            height: None,
            window_state: None,
            enable_begin_frame_control: None,
            new_window: None,
            background: None,
            for_tab: None,
            hidden: None,
        };
        let target = self.call(create, |made| text(made, "targetId")).await?;
        let attach = Target::AttachToTarget { target_id: target.clone(), flatten: Some(true) };
        let (session, events) = self.open(&self.call(attach, |attached| text(attached, "sessionId")).await?);
        Ok((session, events, target))
    }

    /// Reports the requests, errors and workers of a tab or worker, and gives it the function
    /// `binding`. Workers start paused. Bodies of up to `max_body` bytes are kept for [`Self::body`].
    pub fn watch(&self, binding: &str, max_body: u32) -> Reply<()> {
        self.run(Runtime::Enable(None));
        self.run(Runtime::AddBinding {
            name: binding.into(),
            execution_context_id: None,
            execution_context_name: None,
        });
        self.run(Target::SetAutoAttach {
            auto_attach: true,
            wait_for_debugger_on_start: true,
            flatten: Some(true),
            filter: None,
        });
        self.run(Network::Enable {
            max_total_buffer_size: Some(max_body.saturating_mul(4).min(i32::MAX.unsigned_abs())),
            max_resource_buffer_size: Some(max_body.min(i32::MAX.unsigned_abs())),
            max_post_data_size: Some(4096),
            report_direct_socket_traffic: None,
            enable_durable_messages: None,
        })
    }

    /// Has a worker stop at the first statement of its script. Until then it lacks most of its globals.
    pub fn break_at_start(&self) -> Reply<()> {
        self.run(Debugger::Enable { max_scripts_cache_size: None });
        let instrumentation =
            Debugger::SetInstrumentationBreakpointInstrumentationOption::BeforeScriptExecution;
        self.run(Debugger::SetInstrumentationBreakpoint { instrumentation })
    }

    /// Lets a worker go on from [`Self::break_at_start`], for good.
    pub fn end_break(&self) -> Reply<()> {
        self.run(Debugger::Disable(None))
    }

    /// Lets a paused worker start.
    pub fn resume(&self) -> Reply<()> {
        self.run(Runtime::RunIfWaitingForDebugger(None))
    }

    /// Reports the tab's frames and dialogs, and runs `source` first in each of its documents.
    pub fn inject(&self, source: String) -> Reply<()> {
        self.run(Page::Enable { enable_file_chooser_opened_event: None });
        self.run(Page::AddScriptToEvaluateOnNewDocument {
            source,
            world_name: None,
            include_command_line_api: None,
            run_immediately: None,
        })
    }

    /// Sets what the page takes the window's size to be. Chrome paints all of it only if `painted`.
    pub fn set_viewport(&self, (width, height): (u32, u32), painted: bool) -> Reply<()> {
        self.run(Emulation::SetFocusEmulationEnabled { enabled: true });
        self.run(Emulation::SetDeviceMetricsOverride {
            width,
            height,
            device_scale_factor: 1.0,
            mobile: false,
            screen_width: Some(width),
            screen_height: Some(height),
            dont_set_visible_size: Some(!painted),
            scale: None,
            position_x: None,
            position_y: None,
            screen_orientation: None,
            viewport: None,
            display_feature: None,
            device_posture: None,
        })
    }

    pub fn set_identity(&self, user_agent: String, language: &str) -> Reply<()> {
        let locale = language.split([',', ';']).next().map(|tag| tag.trim().to_owned());
        self.run(Emulation::SetLocaleOverride { locale });
        self.run(Emulation::SetUserAgentOverride {
            user_agent,
            accept_language: Some(language.into()),
            platform: None,
            user_agent_metadata: None,
        })
    }

    pub fn set_timezone(&self, timezone: &str) -> Reply<()> {
        self.run(Emulation::SetTimezoneOverride { timezone_id: timezone.into() })
    }

    pub fn intercept(&self, interceptions: impl Iterator<Item = Interception>) -> Reply<()> {
        use Fetch::RequestStage::{Request, Response};
        use Network::ResourceType::{Document, Image, Media};
        let pattern = |url_pattern, kind, stage| Fetch::RequestPattern {
            url_pattern,
            resource_Type: kind,
            request_stage: Some(stage),
        };
        let patterns = interceptions.flat_map(|interception| match interception {
            Interception::Documents => {
                [Request, Response].map(|stage| pattern(None, Some(Document), stage)).into()
            }
            Interception::ImagesAndMedia => {
                [Image, Media].map(|kind| pattern(None, Some(kind), Request)).into()
            }
            Interception::Urls(glob) => {
                vec![pattern(Some(glob.replace('\\', "\\\\").replace('?', "\\?")), None, Request)]
            }
        });
        self.run(Fetch::Enable { patterns: Some(patterns.collect()), handle_auth_requests: None })
    }

    /// Lets a paused request or response go on.
    pub fn proceed(&self, request_id: String) -> Reply<()> {
        self.run(Fetch::ContinueRequest {
            request_id,
            url: None,
            method: None,
            post_data: None,
            headers: None,
            intercept_response: None,
        })
    }

    /// Ends a paused request. A frame that asked for a document keeps the one that it has.
    pub fn abort(&self, request_id: String) -> Reply<()> {
        self.run(Fetch::FailRequest { request_id, error_reason: Network::ErrorReason::Aborted })
    }

    /// Answers a paused request with 200.
    pub fn fulfil(&self, request_id: String, headers: &[(&str, &str)], body: &[u8]) -> Reply<()> {
        let header =
            |&(name, value): &(&str, &str)| Fetch::HeaderEntry { name: name.into(), value: value.into() };
        self.run(Fetch::FulfillRequest {
            request_id,
            response_code: 200,
            response_headers: Some(headers.iter().map(header).collect()),
            body: Some(BASE64_STANDARD.encode(body)),
            binary_response_headers: None,
            response_phrase: None,
        })
    }

    /// Replies when the document commits, or with Chrome's name for the error.
    pub fn navigate(&self, url: &str) -> Reply<Option<String>> {
        let navigate = Page::Navigate {
            url: url.into(),
            referrer: None,
            transition_Type: None,
            frame_id: None,
            referrer_policy: None,
        };
        self.call(navigate, |went| Ok(text(went, "errorText").ok()))
    }

    pub fn accept_dialog(&self) -> Reply<()> {
        self.run(Page::HandleJavaScriptDialog { accept: true, prompt_text: None })
    }

    /// The value of `expression`, awaited, in the given frame's context or else the top one.
    pub fn evaluate<T: DeserializeOwned + 'static>(
        &self,
        expression: String,
        context: Option<u32>,
    ) -> Reply<T> {
        let evaluate = Runtime::Evaluate {
            expression,
            context_id: context,
            return_by_value: Some(true),
            await_promise: Some(true),
            allow_unsafe_eval_blocked_by_csp: Some(false),
            object_group: None,
            include_command_line_api: None,
            silent: None,
            generate_preview: None,
            user_gesture: None,
            throw_on_side_effect: None,
            timeout: None,
            disable_breaks: None,
            repl_mode: None,
            unique_context_id: None,
            serialization_options: None,
        };
        self.call(evaluate, |mut evaluated: Value| match evaluated.get("exceptionDetails") {
            Some(details) => Err(exception(details)),
            None => {
                let value = evaluated.pointer_mut("/result/value").map(Value::take).unwrap_or_default();
                serde_json::from_value(value).map_err(|error| error.to_string())
            }
        })
    }

    /// Calls `function` with each closed shadow root as `this`. No script can reach those that the parser made.
    pub async fn on_closed_shadow_roots(&self, function: &str) -> Result<(), Error> {
        let tree = DOM::GetDocument { depth: Some(40), pierce: Some(true) };
        let mut nodes = vec![self.call(tree, Ok::<Value, _>).await?];
        while let Some(node) = nodes.pop() {
            if node["shadowRootType"] == "closed" {
                let resolve = DOM::ResolveNode {
                    backend_node_id: node["backendNodeId"].as_u64().and_then(|id| id.try_into().ok()),
                    node_id: None,
                    object_group: None,
                    execution_context_id: None,
                };
                let object =
                    self.call(resolve, |found: Value| text(found["object"].clone(), "objectId")).await?;
                self.run(Runtime::CallFunctionOn {
                    function_declaration: function.into(),
                    object_id: Some(object),
                    arguments: None,
                    silent: None,
                    return_by_value: None,
                    generate_preview: None,
                    user_gesture: None,
                    await_promise: None,
                    execution_context_id: None,
                    object_group: None,
                    throw_on_side_effect: None,
                    unique_context_id: None,
                    serialization_options: None,
                });
            }
            let Value::Object(fields) = node else { continue };
            for (name, value) in fields {
                match (name.as_str(), value) {
                    ("children" | "shadowRoots", Value::Array(below)) => nodes.extend(below),
                    ("root", root) => nodes.push(root),
                    _ => {}
                }
            }
        }
        self.run(DOM::Disable(None)).await
    }

    /// The text of a finished response, decoded as Chrome decoded it.
    pub fn body(&self, request_id: String) -> Reply<String> {
        self.call(Network::GetResponseBody { request_id }, |got: Network::GetResponseBodyReturnObject| {
            if got.base_64_encoded {
                return Ok(String::from_utf8_lossy(&decode(&got.body)?).into_owned());
            }
            Ok(got.body)
        })
    }

    /// A PNG of the viewport.
    pub fn screenshot(&self) -> Reply<Vec<u8>> {
        let capture = Page::CaptureScreenshot {
            format: None,
            quality: None,
            clip: None,
            from_surface: None,
            capture_beyond_viewport: None,
            optimize_for_speed: None,
        };
        self.call(capture, |taken| decode(&text(taken, "data")?))
    }

    /// Clears every cookie of the tab's context, all that `origin` stored, and the tab's history.
    pub async fn clear(&self, origin: String) -> Result<(), Error> {
        let cookies = self.run(Network::ClearBrowserCookies(None));
        let storage = self.run(Storage::ClearDataForOrigin { origin, storage_Types: "all".into() });
        self.run(Page::ResetNavigationHistory(None));
        cookies.await.and(storage.await)
    }

    pub fn clear_http_cache(&self) -> Reply<()> {
        self.run(Network::ClearBrowserCache(None))
    }
}

fn text(reply: Value, field: &str) -> Result<String, String> {
    reply[field].as_str().map(str::to_owned).ok_or_else(|| format!("its reply has no {field}"))
}

fn decode(base64: &str) -> Result<Vec<u8>, String> {
    BASE64_STANDARD.decode(base64).map_err(|error| error.to_string())
}
