package client

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools/wire"
)

var (
	// ErrTooLarge is an answer over its request's limit. The session is unharmed.
	ErrTooLarge = errors.New("the answer is over the size limit")

	// ErrNotSent marks a failure before any byte of the request left this process.
	ErrNotSent = errors.New("the request was not sent")

	// ErrUnauthorized is a request that the server refused for its credential.
	ErrUnauthorized = errors.New("the credential was rejected")

	errClosed      = errors.New("the connection was closed")
	errUnaddressed = errors.New("the answer has no id")
	errMalformed   = errors.New("the answer is not valid JSON-RPC")
)

// An RPCError is a server's JSON-RPC error object.
type RPCError struct {
	Object jsontext.Value
}

// Code is zero if the server gave none.
func (e *RPCError) Code() int {
	code, _ := strconv.Atoi(string(wire.Member(e.Object, "code")))
	return code
}

func (e *RPCError) Error() string {
	text := fmt.Sprintf("error %d: %s", e.Code(), wire.StringMember(e.Object, "message"))
	if data := wire.Member(e.Object, "data"); len(data) > len(`null`) {
		text += " " + string(data) // often the only part that says what to change
	}
	return text
}

// A request is a message on its way out. A notification has id 0.
type request struct {
	id      int64
	method  string
	version string // the protocol version it is written in; empty for the one that initialize settles
	body    []byte // one line, with its newline
	limit   int    // on the bytes of the result
	header  http.Header

	// For transports whose answers arrive on a shared stream.
	answered chan answer
	sent     bool
}

type answer struct {
	result jsontext.Value
	err    error
}

// newRequest joins params, which are pieces of the inside of an object.
func newRequest(id int64, method string, params ...[]byte) *request {
	size := 80 + len(method)
	for _, piece := range params {
		size += len(piece)
	}
	body := append(make([]byte, 0, size), `{"jsonrpc":"2.0",`...)
	if id != 0 {
		body = append(strconv.AppendInt(append(body, `"id":`...), id, 10), ',')
	}
	body = append(append(append(body, `"method":"`...), method...), `","params":{`...)
	for _, piece := range params {
		body = append(body, piece...)
	}
	return &request{id: id, method: method, body: append(wire.OneLine(body), "}}\n"...)}
}

// cancellation returns nil for a request about the session itself.
func (r *request) cancellation() *request {
	if r.method == "initialize" || r.method == "server/discover" || r.method == "ping" || r.method == "subscriptions/listen" {
		return nil
	}
	return newRequest(0, "notifications/cancelled", strconv.AppendInt([]byte(`"requestId":`), r.id, 10))
}

// A message is anything that a server sent. Its values alias the parsed bytes.
type message struct {
	id, method, params, result, failure jsontext.Value

	broken bool // the bytes were not exactly one JSON value
}

// parse reports false for anything but JSON-RPC, such as a line of a JSON log.
// A broken answer keeps its id, so that its call fails now and not at the deadline.
func parse(data []byte) (m message, ok bool) {
	err := wire.Scan(data, func(s *wire.Scanner) {
		s.Object(func(name []byte) {
			switch value := s.Value(); string(name) {
			case "jsonrpc":
				ok = true
			case "id":
				m.id = value
			case "method":
				m.method = value
			case "params":
				m.params = value
			case "result":
				m.result = value
			case "error":
				m.failure = value
			}
		})
	})
	if m.broken = err != nil; m.broken && m.id == nil {
		if _, isAnswer := idAtStart(data); isAnswer {
			id := idAtEnd(data[max(0, len(data)-edgeBytes):])
			return message{id: strconv.AppendInt(nil, id, 10), broken: true}, id != 0
		}
	}
	return m, ok
}

// parseAfterText finds a message behind text that a program printed without a newline.
func parseAfterText(line []byte) (message, bool) {
	for _, start := range messageStart().FindAllIndex(line, maxStarts) {
		if rest := line[start[0]:]; jsontext.Value(rest).IsValid(wire.LoneSurrogates) {
			// A program that logs what it receives repeats our own requests.
			m, ok := parse(rest)
			method, _ := wire.Unquote(m.method)
			return m, ok && (m.id == nil || slices.Contains([]string{"", "ping", "roots/list", "elicitation/create"}, method))
		}
	}
	return message{}, false
}

// requestID is the id of ours that m answers, or 0.
func (m message) requestID() int64 {
	if m.method != nil {
		return 0
	}
	return numberIn(m.id)
}

// isUnaddressed reports whether m is an answer that names no request.
func (m message) isUnaddressed() bool {
	return m.method == nil && (m.id == nil || m.id.Kind() == 'n') && (m.result != nil || m.failure != nil)
}

// numberIn reads one of our ids or tokens, or returns 0. Some servers echo a
// number as a string, or as 7.0.
func numberIn(value jsontext.Value) int64 {
	if value.Kind() == '"' {
		value = value[1 : len(value)-1]
	}
	number, _ := strconv.ParseInt(string(bytes.TrimSuffix(value, []byte(".0"))), 10, 64)
	return number
}

// answer copies the outcome out of the parsed bytes.
func (m message) answer(limit int) answer {
	switch {
	case m.failure.Kind() == '{' && len(m.failure) <= max(limit, minFrameBytes):
		return answer{err: &RPCError{m.failure.Clone()}}
	case m.failure.Kind() == '{' || len(m.result) > limit:
		return answer{err: ErrTooLarge}
	case m.result.Kind() != '{':
		return answer{err: errMalformed}
	}
	return answer{result: m.result.Clone()}
}

// resultReply and errorReply answer a server's request.
func resultReply(id, result []byte) *request { return newReply(id, "result", result) }

func errorReply(id []byte, text string) *request {
	return newReply(id, "error", fmt.Appendf(nil, `{"code":%d,"message":%s}`, wire.CodeMethodNotFound, quote(text)))
}

func newReply(id []byte, member string, value []byte) *request {
	return &request{body: append(wire.OneLine(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%q:%s}`, id, member, value)), '\n')}
}
