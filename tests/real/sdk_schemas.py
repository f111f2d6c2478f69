"""Writes the providers' SDK types as JSON Schemas, into the folder that is named.

A request may have no field that its SDK does not know, since the APIs refuse those.
"""

import json
import sys
from pathlib import Path

import anthropic.types
import anthropic.types.message_create_params
import google.genai.types
import openai.types.chat
import openai.types.chat.completion_create_params
import openai.types.responses
import openai.types.responses.response_create_params
from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue


class GoogleRequest(BaseModel):
    """The SDK has types for the parts, and puts the body together in code."""

    model_config = ConfigDict(extra="forbid")
    contents: list[google.genai.types.Content]
    generationConfig: google.genai.types.GenerationConfig


TYPES: dict[str, object] = {
    "anthropic-request": anthropic.types.message_create_params.MessageCreateParamsStreaming,
    "anthropic-event": anthropic.types.RawMessageStreamEvent,
    "api-request": openai.types.chat.completion_create_params.CompletionCreateParamsStreaming,
    "api-event": openai.types.chat.ChatCompletionChunk,
    "openai-request": openai.types.responses.response_create_params.ResponseCreateParamsStreaming,
    "openai-event": openai.types.responses.ResponseStreamEvent,
    "google-request": GoogleRequest,
    "google-event": google.genai.types.GenerateContentResponse,
}


class JsonOnly(GenerateJsonSchema):
    """Lets nothing stand for a Python object, such as an open file."""

    def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> JsonSchemaValue:
        return {"not": {}}


def close(schema: object) -> None:
    if isinstance(schema, list):
        for item in schema:
            close(item)
    elif isinstance(schema, dict):
        for value in schema.values():
            close(value)
        if schema.get("type") == "object" and "properties" in schema:
            schema["additionalProperties"] = False


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, sdk_type in TYPES.items():
        # In a list, a type takes this configuration in place of its own.
        config = ConfigDict(arbitrary_types_allowed=True)
        adapter: TypeAdapter[object] = TypeAdapter(list[sdk_type], config=config)  # type: ignore[valid-type]
        listed = adapter.json_schema(schema_generator=JsonOnly)
        schema = listed["items"] | {"$defs": listed["$defs"]}
        close(schema)
        (folder / f"{name}.json").write_text(json.dumps(schema))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
