package login

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"github.com/patternd/patternd/store/atomicfile"
	"github.com/patternd/patternd/tools/upstream/config"
)

// A record is what is stored of one sign-in. It is a file and no database row,
// so that stdio and call can use it and a backup holds no other server's secret.
type record struct {
	TokenURL     string           `json:"token_url,omitzero"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style,omitzero"`
	ClientID     string           `json:"client_id,omitzero"`
	ClientSecret string           `json:"client_secret,omitzero"` // only of a dynamic registration
	Resource     string           `json:"resource,omitzero"`
	Scopes       []string         `json:"scopes,omitempty"` // all that were granted or demanded so far

	AccessToken  string    `json:"access_token,omitzero"`
	RefreshToken string    `json:"refresh_token,omitzero"`
	Expiry       time.Time `json:"expiry,omitzero"`
	RefreshAt    time.Time `json:"refresh_at,omitzero"` // zero when no expiry is known
}

// due reports whether the access token should and can be replaced.
func (r *record) due(now time.Time) bool {
	return r.RefreshToken != "" && !r.RefreshAt.IsZero() && !now.Add(rereadAfter).Before(r.RefreshAt)
}

func (r *record) setToken(token *oauth2.Token, now time.Time) {
	r.AccessToken, r.RefreshToken = token.AccessToken, cmp.Or(token.RefreshToken, r.RefreshToken)
	r.Expiry, r.RefreshAt = time.Time{}, time.Time{}
	if !token.Expiry.IsZero() {
		lifetime := time.Until(token.Expiry)
		r.Expiry = now.Add(lifetime)
		r.RefreshAt = r.Expiry.Add(-min(lifetime/4, 5*time.Minute))
	}
}

// A file is the path of a record.
type file string

func fileFor(dir string, server *config.Server) file {
	digest := sha256.Sum256([]byte(server.Name + "\x00" + server.URL))
	return file(filepath.Join(dir, fmt.Sprintf("%x.json", digest[:16])))
}

// read returns the zero record if there is no file.
func (f file) read() (r record, err error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	}
	if err == nil && json.Unmarshal(data, &r) != nil {
		return record{}, errors.New("the stored sign-in is damaged; sign in again")
	}
	return r, err
}

// update changes the record under a lock that other processes honour: a
// refresh token that two of them spend is revoked as stolen.
func (f file) update(ctx context.Context, change func(*record) error) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	lock := flock.New(string(f) + ".lock")
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	r, damage := f.read() // a damaged record is replaced
	before, _ := json.Marshal(r)
	if err := change(&r); err != nil {
		return err
	}
	after, err := json.Marshal(r)
	if err != nil || damage == nil && bytes.Equal(before, after) {
		return err
	}
	return atomicfile.Write(string(f), os.Rename, func(draft *os.File) error {
		_, err := draft.Write(after)
		return err
	})
}
