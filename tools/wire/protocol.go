// Package wire holds what both ends of MCP share: the protocol's constants,
// mirrored headers, addresses, and JSON that is read and edited without being decoded.
package wire

// The newest protocol version of each era. A modern request stands alone, and
// a legacy session opens with initialize.
const (
	ModernVersion = "2026-07-28"
	LegacyVersion = "2025-11-25"
)

// Versions are the protocol versions that patternd speaks, newest first. All
// but the first are legacy.
var Versions = []string{ModernVersion, LegacyVersion, "2025-06-18", "2025-03-26", "2024-11-05"}

// The error codes of JSON-RPC, and then those of MCP.
const (
	CodeParseError     = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternalError  = -32603

	CodeResourceNotFound   = -32002
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
)

// The members of _meta.
const (
	MetaProtocolVersion    = "io.modelcontextprotocol/protocolVersion"
	MetaClientCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo         = "io.modelcontextprotocol/clientInfo"
	MetaServerInfo         = "io.modelcontextprotocol/serverInfo"
	MetaSubscriptionID     = "io.modelcontextprotocol/subscriptionId"
)

// Header names, in net/http's canonical form.
const (
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
	HeaderSession = "Mcp-Session-Id"
)
