// Command patternd teaches coding agents a team's way of building software: it
// serves a library of patterns over MCP.
package main

import (
	"embed"
	"os"

	"github.com/patternd/patternd/app/cli"
)

// The built-in library is this program's own cards and the files they name.
//
//go:embed *.go app/*/*.go e2e/*.go store/*.go store/*/*.go migrations/*.go migrations/*.sql
//go:embed tools/*.go tools/*/*.go tools/*/*/*.go tools/*/*/*/*.go
//go:embed ui/*.go ui/*/*.go ui/*/*.html ui/*/*.css ui/*/*.js
//go:embed docs/*.md docs/patterns/*.md docs/patterns/*.json
var builtin embed.FS

func main() {
	os.Exit(cli.Main(builtin))
}
