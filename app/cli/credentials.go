package cli

import (
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/patternd/patternd/app/gate"
	"github.com/patternd/patternd/app/server"
)

const (
	minTokenLength = 32
	makeTokenHint  = "make one with: openssl rand -base64 32"
)

// readCredentials refuses a weak token, and one value that serves as two secrets.
func readCredentials() (server.Credentials, error) {
	var c server.Credentials
	holders := map[string]string{}
	for _, secret := range []struct {
		variable string
		value    *string
		isToken  bool
	}{
		{"MCP_ADMIN_TOKEN", &c.AdminToken, true},
		{"MCP_PRIVATE_TOKEN", &c.PrivateToken, true},
		{"MCP_SELF_TRAFFIC_TOKEN", &c.SelfToken, true},
		{"PATTERND_METRICS_TOKEN", &c.MetricsToken, true},
		{"PATTERND_ADMIN_PASSWORD", &c.AdminPassword, false},
		{"PATTERND_OIDC_CLIENT_SECRET", &c.OIDCClientSecret, false},
		{"MCP_TELEMETRY_SALT", &c.TelemetrySalt, false},
	} {
		value, err := readSecret(secret.variable)
		if err != nil {
			return c, err
		}
		if value == "" {
			continue
		}
		if fault := tokenFault(value); secret.isToken && fault != "" {
			return c, fmt.Errorf("%s %s; %s", secret.variable, fault, makeTokenHint)
		}
		if other, taken := holders[value]; taken {
			return c, fmt.Errorf("%s and %s have the same value, and each needs its own; %s", other, secret.variable, makeTokenHint)
		}
		holders[value], *secret.value = secret.variable, value
	}
	return c, nil
}

func tokenFault(token string) string {
	switch {
	case gate.LooksUnexpanded(token):
		return "looks like a variable that was never expanded"
	case utf8.RuneCountInString(token) < minTokenLength:
		return fmt.Sprintf("is shorter than %d characters", minTokenLength)
	case strings.ContainsFunc(token, unicode.IsControl):
		return "holds a line break or another character that no header can carry"
	}
	return ""
}

// readSecret reads variable, or the file that variable_FILE names. Space around
// the value is no part of it: nobody sees it, and HTTP drops it from a header.
func readSecret(variable string) (string, error) {
	value, file := strings.TrimSpace(os.Getenv(variable)), os.Getenv(variable+"_FILE")
	if file == "" {
		return value, nil
	}
	if value != "" {
		return "", fmt.Errorf("both %s and %[1]s_FILE are set; keep one", variable)
	}
	content, err := readFile(file)
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", variable, err)
	}
	if value = strings.TrimSpace(content); value == "" {
		return "", fmt.Errorf("%s_FILE names %s, which is empty", variable, file)
	}
	return value, nil
}
