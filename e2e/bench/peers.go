package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	mcpgoclient "github.com/mark3labs/mcp-go/client"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	mcpgoserver "github.com/mark3labs/mcp-go/server"
	official "github.com/modelcontextprotocol/go-sdk/mcp"
)

// fixedText is every peer's answer to every call: 2 KB.
var fixedText = strings.Repeat("Run slow work in the background, and retry it with a back-off.\n\n", 32)

const echoSchema = `{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`

// A definition is a tools/list entry. The peers serve patternd's own six.
type definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

func parseDefinitions(list string) (tools []definition) {
	check(json.Unmarshal([]byte(list), &tools))
	return tools
}

// runPeer is the main function of a child process.
func runPeer(name string, args []string) {
	switch name {
	case "echo":
		time.Sleep(must(time.ParseDuration(args[0])))
		serveEcho()
	case "mcp-go-proxy":
		serveProxy()
	case "mcp-go":
		server := mcpgoserver.NewMCPServer(name, "1")
		for _, tool := range parseDefinitions(args[0]) {
			server.AddTool(mcpgo.NewToolWithRawSchema(tool.Name, tool.Description, tool.InputSchema),
				func(context.Context, mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
					return mcpgo.NewToolResultText(fixedText), nil
				})
		}
		listen(mcpgoserver.NewStreamableHTTPServer(server, mcpgoserver.WithStateLess(true)))
	case "official":
		server := official.NewServer(&official.Implementation{Name: name, Version: "1"}, nil)
		for _, tool := range parseDefinitions(args[0]) {
			server.AddTool(&official.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema},
				func(context.Context, *official.CallToolRequest) (*official.CallToolResult, error) {
					return &official.CallToolResult{Content: []official.Content{&official.TextContent{Text: fixedText}}}, nil
				})
		}
		listen(official.NewStreamableHTTPHandler(func(*http.Request) *official.Server { return server },
			&official.StreamableHTTPOptions{Stateless: true, JSONResponse: true}))
	case "net/http":
		body := []byte(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":` + strconv.Quote(fixedText) + `}]}}`)
		length := strconv.Itoa(len(body))
		listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", length)
			_, _ = w.Write(body)
		}))
	default:
		fail("no peer is called %q", name)
	}
}

func listen(handler http.Handler) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("peer is serving at http://%s\n", listener.Addr())
	check((&http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}).Serve(listener))
}

// serveProxy is a stateless mcp-go server that forwards to its stdio client.
func serveProxy() {
	client := must(mcpgoclient.NewStdioMCPClient(os.Args[0], nil, "peer", "echo", "0s"))
	defer client.Close()
	hello := mcpgo.InitializeRequest{Params: mcpgo.InitializeParams{ProtocolVersion: legacyVersion}}
	must(client.Initialize(context.Background(), hello))
	server := mcpgoserver.NewMCPServer("proxy", "1")
	server.AddTool(mcpgo.NewToolWithRawSchema("s0__echo", "Echo.", json.RawMessage(echoSchema)),
		func(ctx context.Context, call mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
			return client.CallTool(ctx, mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: "echo", Arguments: call.Params.Arguments}})
		})
	listen(mcpgoserver.NewStreamableHTTPServer(server, mcpgoserver.WithStateLess(true)))
}

// serveEcho is the trivial stdio server behind both proxies.
func serveEcho() {
	results := map[string]string{
		"initialize": `{"protocolVersion":"` + legacyVersion + `","capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1"}}`,
		"tools/list": `{"tools":[{"name":"echo","description":"Echo.","inputSchema":` + echoSchema + `}]}`,
		"tools/call": `{"content":[{"type":"text","text":` + strconv.Quote(fixedText) + `}]}`,
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		check(json.Unmarshal(lines.Bytes(), &request))
		if result, known := results[request.Method]; known {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request.ID, result)
		} else if request.ID != nil {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"Method not found"}}`+"\n", request.ID)
		}
	}
	check(lines.Err())
}
