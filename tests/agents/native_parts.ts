/** What an agent has sent to an editor, as a set of names that two agents can be compared by. */

/** Why relaykit does not send a part that a native adapter sends. The manual has these rows. */
export const NOT_SENT = [
  {
    what: "The cost so far",
    parts: /^usage_update\.cost/,
    by: ["claude", "opencode"],
    why: "Claude Code's hooks have none, and OpenCode gives its sum after the turn",
  },
  {
    what: "Token counts in a prompt's answer",
    parts: /^session\/prompt\.usage/,
    by: ["claude", "opencode"],
    why: "Version 1 has no such field; `usage_update` is sent",
  },
  {
    what: "A tool's `rawOutput`",
    parts: /\.rawOutput$/,
    by: ["claude", "opencode"],
    why: "The result is in the call's `content`",
  },
  {
    what: "A command's directory or file",
    parts: /\(execute\)\.locations/,
    by: ["claude", "opencode"],
    why: "The tool's input names none",
  },
  {
    what: "Options for effort and workflows",
    parts: /^option\((thought_level|model_config)\)/,
    by: ["claude"],
    why: "Not built; give the CLI's flag after `--`",
  },
  {
    what: "`modes` and `current_mode_update`",
    parts: /^(session\/new\.modes|current_mode_update)/,
    by: ["claude"],
    why: "The config option `mode` replaces them",
  },
  {
    what: "Hints for a slash command's input",
    parts: /^available_commands_update\.availableCommands\.input/,
    by: ["claude"],
    why: "A profile has only a command's name and description",
  },
  {
    what: "A choice of model",
    parts: /^(A choice of model|option\(model\))/,
    by: ["opencode"],
    why: "It resumes with its old one",
  },
  {
    what: "An edit's words of success",
    parts: /^tool_call\(edit\)\.content\.content/,
    by: ["opencode"],
    why: "The diff is the result",
  },
  {
    what: "A to-do list as a call of kind `other`",
    parts: /^tool_call\(other\)/,
    by: ["opencode"],
    why: "It is a call of kind `think`, and a `plan`",
  },
  {
    what: "`fs/write_text_file`",
    parts: /^fs\/write_text_file/,
    by: ["opencode"],
    why: "The CLI writes the file itself",
  },
];

const hasValue = (value) => value !== null && value !== undefined && value.length !== 0;

/** The path of each field that has a value. A block of content is named by its type. */
function fieldsOf(value, path) {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, path));
  if (typeof value !== "object" || /\.raw(In|Out)put$/.test(path)) return [path];
  const { type, _meta, ...fields } = value;
  const named = type ? `${path}.${type}` : path;
  const given = Object.entries(fields).filter(([, field]) => hasValue(field));
  return [named, ...given.flatMap(([key, field]) => fieldsOf(field, `${named}.${key}`))];
}

/** The names of all that `messages` hold. A call's parts are named by its kind, whenever they came. */
export function partsOf(messages) {
  const kinds = new Map();
  const ofCall = (call, name) => {
    if (!kinds.has(call.toolCallId)) kinds.set(call.toolCallId, call.kind);
    return fieldsOf(call, `${name}(${kinds.get(call.toolCallId)})`);
  };
  const ofOptions = (options = []) => options.map(({ category }) => `option(${category})`);
  const ofMessage = ({ method, params, result }) => {
    if (result?.sessionId) {
      const { configOptions, _meta, ...rest } = result;
      return [...ofOptions(configOptions), ...Object.keys(rest).map((key) => `session/new.${key}`)];
    }
    if (result?.stopReason) {
      return [...fieldsOf(result, "session/prompt"), `stopReason(${result.stopReason})`];
    }
    if (method === "session/request_permission") {
      const options = params.options.map(({ kind }) => `permission.${kind}`);
      return [...ofCall(params.toolCall, "permission"), ...options];
    }
    // A method that starts with an underscore is an adapter's own extension.
    if (method !== "session/update") return method && !method.startsWith("_") ? [method] : [];
    const { sessionUpdate: kind, ...update } = params.update;
    if (kind === "config_option_update") return [kind, ...ofOptions(update.configOptions)];
    return kind.startsWith("tool_call") ? ofCall(update, "tool_call") : fieldsOf(update, kind);
  };
  return new Set(messages.flatMap(ofMessage));
}
