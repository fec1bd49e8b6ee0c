// Package mcp speaks the Model Context Protocol over HTTP and stdio, without
// sessions. One endpoint serves both eras: the modern one,
// where every request stands alone, and the legacy one, which opens with
// initialize. It knows a tools.Registry and an Observer, and nothing of
// credentials, rate limits or storage.
package mcp

import (
	"net/http"

	"github.com/patternd/patternd/tools/wire"
)

// defaultVersion is what a legacy request that names no version is written in.
const defaultVersion = "2025-03-26"

// A fault is a kind of JSON-RPC error: its code, the HTTP status that carries
// it, and how the observer sees it.
type fault struct {
	code    int
	status  int
	stage   Stage
	outcome Outcome
}

var (
	faultMediaType      = fault{wire.CodeInvalidRequest, http.StatusUnsupportedMediaType, StageEnvelope, BadEnvelope}
	faultTooLarge       = fault{wire.CodeInvalidRequest, http.StatusRequestEntityTooLarge, StageEnvelope, TooLarge}
	faultOverloaded     = fault{wire.CodeInternalError, http.StatusTooManyRequests, StageEnvelope, TooLarge}
	faultParse          = fault{wire.CodeParseError, http.StatusBadRequest, StageEnvelope, ParseError}
	faultEnvelope       = fault{wire.CodeInvalidRequest, http.StatusBadRequest, StageEnvelope, BadEnvelope}
	faultHeader         = fault{wire.CodeHeaderMismatch, http.StatusBadRequest, StageEnvelope, BadEnvelope}
	faultVersion        = fault{wire.CodeUnsupportedVersion, http.StatusBadRequest, StageEnvelope, UnsupportedVersion}
	faultMissingMeta    = fault{wire.CodeInvalidParams, http.StatusBadRequest, StageEnvelope, BadEnvelope}
	faultLegacyMethod   = fault{wire.CodeMethodNotFound, http.StatusOK, StageProtocol, UnknownMethod}
	faultModernMethod   = fault{wire.CodeMethodNotFound, http.StatusNotFound, StageProtocol, UnknownMethod}
	faultLegacyNotFound = fault{wire.CodeResourceNotFound, http.StatusOK, StageProtocol, NotFound}
	faultInternal       = fault{wire.CodeInternalError, http.StatusOK, StageProtocol, InternalError}

	// A method's -32602 travels with 200, since a client may take a 400 as a
	// reason to fall back to the legacy era.
	faultParams      = fault{wire.CodeInvalidParams, http.StatusOK, StageProtocol, InvalidParams}
	faultNotFound    = fault{wire.CodeInvalidParams, http.StatusOK, StageProtocol, NotFound}
	faultUnknownTool = fault{wire.CodeInvalidParams, http.StatusOK, StageTool, "unknown_tool"}
)
