name: pulse
version: "0.2.0"
description: A mood, a read on the user, and a brake on runs that loop.
provides_hooks:
  - pre_gateway_dispatch
  - subagent_start
  - pre_llm_call
  - post_api_request
  - pre_tool_call
  - post_tool_call
  - transform_tool_result
  - post_llm_call
  - on_session_end
