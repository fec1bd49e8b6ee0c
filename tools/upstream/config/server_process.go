package config

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
)

// commandLine also reads the list of OpenCode and the table of older Zed.
func (r *entryReader) commandLine() (command string, args []string) {
	switch value := r.value("command"); {
	case value.is(list) && len(value.items) > 0:
		words := append(r.list("command"), r.list("args")...)
		if r.err == nil {
			return words[0], words[1:]
		}
		return "", nil
	case value.is(table):
		return r.text("command/path"), r.list("command/args")
	}
	return r.text("command"), r.list("args")
}

func (r *entryReader) readProcess() {
	s := &r.server
	base := r.workspace
	if s.Dialect == Codex {
		base = r.Dir
	}
	s.Dir = r.resolve(base, r.expand(r.text("cwd"), inCommand))
	if s.Dialect == ClaudeCode {
		s.projectDir = r.workspace
	}

	if file := r.expand(r.text("envFile"), inCommand); file != "" {
		variables, err := r.readEnvFile(r.resolve(base, file))
		if err != nil {
			r.server.problem("envFile %v", err)
		}
		maps.Copy(s.Env, variables)
		maps.DeleteFunc(s.Env, func(name, _ string) bool { return isWithheld(name) })
	}
	var environment string // OpenCode's spelling; elsewhere the key may hold a label
	if r.value("environment").is(table) {
		environment = "environment"
	}
	for _, variable := range slices.Concat(r.table("command/env"), r.table("env"), r.table(environment)) {
		if variable.value == nil {
			delete(s.Env, variable.name)
			s.UnsetEnv = append(s.UnsetEnv, variable.name)
		} else {
			s.Env[variable.name] = r.expand(variable.value.text, inVariable)
		}
	}
	for _, item := range r.items("env_vars") {
		if item.get("source").String() == "remote" {
			r.server.problem("env_vars from a remote source are not supported")
		}
		name := cmp.Or(item.get("name"), item).String()
		if name == "" {
			r.wrongShape("env_vars", "a list of variable names")
		}
		s.PassEnv = append(s.PassEnv, name)
	}

	command, args := r.commandLine()
	s.Command, s.writtenArgs = r.expandHome(r.expand(command, inCommand)), args
	for _, arg := range args {
		if arg = r.expand(arg, inArgument); s.Dialect == VSCode {
			arg = r.expandHome(arg)
		}
		s.Args = append(s.Args, arg)
	}
	r.refuseSelf()
}

// refuseSelf catches an entry that runs patternd on the very file that
// declares it: every child would start another.
func (r *entryReader) refuseSelf() {
	const flag = "--mcp-config"
	files := []string{r.server.Env["PATTERND_MCP_CONFIG"]}
	for i, arg := range r.server.Args {
		if file, joined := strings.CutPrefix(arg, flag+"="); joined {
			files = append(files, file)
		} else if i > 0 && r.server.Args[i-1] == flag {
			files = append(files, arg)
		}
	}
	for _, file := range files {
		if file != "" && sameFile(r.path, r.resolve(r.server.Dir, file)) {
			r.server.problem("it would install the servers of this same file again, without end")
		}
	}
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
