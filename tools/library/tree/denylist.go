package tree

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/glob"
	"github.com/patternd/patternd/tools/library/reason"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/text"
)

// databaseFile marks patternd's data folder, wherever --data put it.
const databaseFile = "patternd.db"

var (
	errSecretName = reason.New("secret_name", "its name is that of a secret file")
	errMCPConfig  = reason.New("mcp_config", "it is an MCP configuration, which may hold credentials")
	errPrivateDir = reason.New("private_folder", "it is in a folder that is never served")
	errPersonal   = reason.New("personal_name", "its name marks it as one person's own")
	errOwnData    = reason.New("own_data", "it is patternd's own data")
	ErrIgnored    = reason.New("ignored", "git ignores it")
	ErrExcluded   = reason.With("excluded", "%s excludes it", SettingsFile)
)

var (
	privateFolders = []string{".git", ".hg", ".svn", "node_modules", ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".terraform", ".secrets", ".secret"}

	secretNames = []string{
		".envrc", ".dev.vars", ".npmrc", ".yarnrc.yml", ".pypirc", ".netrc", "_netrc", ".pgpass", ".my.cnf", ".htpasswd",
		".git-credentials", ".dockercfg", ".s3cfg", ".boto", ".vault-token", "kubeconfig", "auth.json", "token.json",
		"settings.local.json", "local.settings.json", "wp-config.php",
		".flaskenv", ".bash_history", ".zsh_history", ".psql_history", ".mysql_history", ".terraformrc", ".databrickscfg", "rclone.conf",
	}
	secretExtensions = []string{
		".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".gpg", ".ovpn",
		".tfstate", ".tfvars", ".secret", ".secrets", ".token", ".kubeconfig",
	}
	sshKeys = []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}

	// A data file with one of these words in its path holds secrets; source code with one only handles them.
	secretWords    = []string{"secret", "credential", "passwords", "password.", "_password", "service-account", "service_account", "serviceaccount"}
	dataExtensions = []string{"", ".json", ".jsonc", ".json5", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".txt", ".csv", ".xml", ".enc"}

	sampleExtensions = []string{".example", ".sample", ".template"}

	mcpConfigs = []string{"mcp.json", "mcp_config.json", "mcp-config.json", "mcp_settings.json", "claude_desktop_config.json", ".claude.json", ".codex/config.toml"}

	copyMarks     = text.Regexp(`(.)(?:~|\.(?:bak|backup|old|orig|save|tmp|local|\d+))+$`)
	mcpServerList = text.Regexp(`(?m)"(?:servers|mcp|context_servers)"\s*:\s*\{|(?:^[ \t[]*|[{,]\s*|["'])mcp(?:Servers|_servers)["']?\s*[].:=]`)
)

// IsPrivate reports whether a verdict is on a folder that is not even looked into.
func IsPrivate(denied error) bool {
	return errors.Is(denied, errPrivateDir) || errors.Is(denied, errOwnData)
}

// DeniedName judges a file by its path alone, in any case, since the file
// system may not tell .env from .ENV.
func DeniedName(name string) error {
	name = strings.ToLower(name)
	isSample := slices.Contains(sampleExtensions, path.Ext(name))
	base, ext := originalName(name)
	name = path.Join(path.Dir(name), base)
	has := func(test func(s, part string) bool, s string, parts []string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return test(s, part) })
	}
	switch {
	case base == ".git":
		return errPrivateDir
	case strings.HasPrefix(base, databaseFile):
		return errOwnData
	case has(strings.HasSuffix, name, mcpConfigs):
		return errMCPConfig
	case strings.HasSuffix(base, ".local.md") || strings.HasSuffix(base, ".local.mdc"):
		return errPersonal
	case isSample:
		return nil
	case strings.HasPrefix(base, ".env.") || strings.HasPrefix(base, ".env-") || strings.HasPrefix(base, ".env_") || strings.HasSuffix(base, ".env"),
		slices.Contains(secretNames, base), slices.Contains(secretExtensions, ext), has(strings.HasPrefix, base, sshKeys),
		strings.HasSuffix(base, ".tfvars.json"), strings.HasSuffix(name, ".docker/config.json"), strings.HasPrefix(base, ".envrc."),
		slices.Contains(dataExtensions, ext) && has(strings.Contains, name, secretWords):
		return errSecretName
	}
	return nil
}

// originalName is a file's name and extension in lower case, less what marks a copy of it.
func originalName(name string) (base, ext string) {
	if base = strings.ToLower(path.Base(name)); !outline.IsDocument(base) { // which ends in no such mark
		base = copyMarks().ReplaceAllString(base, "$1")
	}
	if ext = path.Ext(base); ext == base {
		ext = ""
	}
	return base, ext
}

// deniedContent knows a configuration by its content, because --mcp-config takes any file name.
func deniedContent(name, text string) error {
	mayList := func() bool {
		return slices.ContainsFunc([]string{`"mcp"`, "mcpServers", "mcp_servers", `servers"`}, func(key string) bool { return strings.Contains(text, key) })
	}
	if _, ext := originalName(name); slices.Contains(dataExtensions, ext) && mayList() && mcpServerList().MatchString(text) {
		return errMCPConfig
	}
	return nil
}

// deniedEntry judges the last name of a path whose parents are allowed.
func (t *Tree) deniedEntry(name string, isDir bool) error {
	switch {
	case isDir && slices.Contains(privateFolders, strings.ToLower(path.Base(name))):
		return errPrivateDir
	case t.ignored(name, isDir):
		return ErrIgnored
	case glob.MatchesAny(t.Exclude, name):
		return ErrExcluded
	case !isDir:
		return DeniedName(name)
	}
	return nil
}

// DeniedFolder judges a folder and those above it. It never looks inside one that it denies by name.
func (t *Tree) DeniedFolder(dir string) error {
	if dir == "." {
		return nil
	}
	err, judged := t.verdicts[dir]
	if judged {
		return err
	}
	if strings.Count(dir, "/") >= maxDepth {
		return ErrTooDeep
	}
	if err = t.DeniedFolder(path.Dir(dir)); err == nil {
		err = t.deniedEntry(dir, true)
	}
	if err == nil {
		if resolved, kind, _ := t.Resolve(dir); kind.IsDir() {
			if _, isData := t.list(resolved).entry(databaseFile); isData {
				err = errOwnData
			} else if resolved != dir {
				err = t.DeniedFolder(resolved)
			}
		}
	}
	t.verdicts[dir] = err
	return err
}

// DeniedFile judges a file by its path.
func (t *Tree) DeniedFile(name string) error {
	if err := t.DeniedFolder(path.Dir(name)); err != nil {
		return err
	}
	return t.deniedEntry(name, false)
}

// ReadServable returns a file's text if both the path given and the path it
// resolves to may be served.
func (t *Tree) ReadServable(name string) (*Text, error) {
	return t.readAllowed(name, "", MaxFileBytes, readContent)
}

// ReadBytes is ReadServable for a file as it is on disk, text or not.
func (t *Tree) ReadBytes(name string) (string, error) {
	data, err := t.readAllowed(name, "\x00bytes", maxAssetBytes, readBytes)
	return data.String(), err
}

func (t *Tree) readAllowed(name, suffix string, limit int64, reader func(fs.FS, string, int64) (*Text, error)) (*Text, error) {
	resolved, err := t.allowed(name)
	if err != nil {
		return nil, err
	}
	text, err := t.read(resolved, suffix, limit, reader)
	if err == nil {
		err = text.denied()
	}
	if err != nil {
		return nil, err
	}
	return text, nil
}

// allowed resolves a file's path, unless that or the path given is denied.
func (t *Tree) allowed(name string) (string, error) {
	// A secret's name does not excuse a ref from existing, and may be a folder's.
	denied := t.DeniedFile(name)
	if denied != nil && !errors.Is(denied, errSecretName) {
		return "", denied
	}
	resolved, kind, err := t.Resolve(name)
	switch {
	case err != nil:
		return "", err
	case kind.IsDir():
		return "", ErrIsFolder
	case denied == nil && resolved != name:
		denied = t.DeniedFile(resolved)
	}
	return resolved, denied
}
