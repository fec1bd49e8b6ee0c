package upstream

import (
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/text"
)

const (
	maxReasonBytes = 600
	maxQuoteBytes  = 600 // of standard error, in a diagnostic
	maxErrorLines  = 2

	maxStderrLines = 200
	maxLineBytes   = 500
)

// errorLine is how runtimes name what ended a program, amid its stack trace.
var errorLine = text.Regexp(`(?i)^\W*(uncaught |caused by: )?[\w.$]*(error|exception|fatal|panic)\b[^:]{0,40}:`)

// A safeError holds no credential. It does not unwrap, since its cause may.
type safeError struct{ reason, stderr string }

func (e *safeError) Error() string {
	if e.stderr == "" {
		return e.reason
	}
	return e.reason + "; its standard error: " + e.stderr
}

func (s *server) safe(err error, stderr string) *safeError {
	return &safeError{reason: clip(s.redactor().Line(err.Error()), maxReasonBytes), stderr: quote(s.redactor().Lines(stderr))}
}

// quote makes one short line of standard error. Of a long one it keeps the last
// lines that name an error, and the end.
func quote(lines []string) string {
	whole := text.OneLine(strings.Join(lines, " "))
	named := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !errorLine().MatchString(line) })
	if len(whole) <= maxQuoteBytes || len(named) == 0 {
		return clip(whole, maxQuoteBytes)
	}
	var kept []string
	for _, line := range named[max(0, len(named)-maxErrorLines):] {
		kept = append(kept, clip(text.OneLine(line), maxQuoteBytes/2))
	}
	if last := lines[len(lines)-1]; last != named[len(named)-1] {
		kept = append(kept, clip(text.OneLine(last), maxQuoteBytes/3))
	}
	return strings.Join(kept, " … ")
}

// clip shortens a line to about size bytes by leaving out its middle: an error
// says at its start what failed, and at its end why.
func clip(line string, size int) string {
	if len(line) <= size {
		return line
	}
	return text.Prefix(line, size/2) + " … " + strings.ToValidUTF8(line[len(line)-size/2:], "")
}

// A stderrLog keeps a server's last two programs, so that a crash can still be
// read after the restart.
type stderrLog struct{ earlier, latest program }

func stderrOf(p program) string {
	if p == nil {
		return ""
	}
	return p.Stderr()
}

func (s *server) recentStderr(log stderrLog) []string {
	lines := s.redactor().Lines(stderrOf(log.latest))
	if earlier := s.redactor().Lines(stderrOf(log.earlier)); !slices.Equal(earlier, lines) {
		lines = append(earlier, lines...)
	}
	lines = lines[max(0, len(lines)-maxStderrLines):]
	for i, line := range lines {
		lines[i] = clip(line, maxLineBytes)
	}
	return lines
}
