package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/dustin/go-humanize"

	"glacis/internal/workspace"
)

// Problem is an error as the server tells it (RFC 9457).
type Problem struct {
	Title       string   `json:"title"`
	Status      int      `json:"status"`
	Detail      string   `json:"detail" doc:"What is wrong, and what to do"`
	Suggestions []string `json:"suggestions,omitempty" doc:"Names or ids that may have been meant"`
}

const problemType = "application/problem+json"

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return problemType }

// Errorf returns an error that is told with this status.
func Errorf(status int, format string, a ...any) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, a...)}
}

// Status returns the HTTP status for an error of the workspace.
func Status(err error) int { return ProblemOf(err).Status }

// ProblemOf words an error for a client. The workspace's errors are written for users, and most are about what was asked.
func ProblemOf(err error) *Problem {
	if p, is := errors.AsType[*Problem](err); is {
		return p
	}
	if large, is := errors.AsType[*http.MaxBytesError](err); is {
		return Errorf(http.StatusRequestEntityTooLarge, "the body is over the limit of %s for this request", humanize.IBytes(uint64(large.Limit)))
	}
	if name, is := errors.AsType[*workspace.NameError](err); is {
		p := Errorf(http.StatusNotFound, "%v", err)
		p.Suggestions = name.Suggestions
		return p
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return Errorf(http.StatusServiceUnavailable, "the request ran out of time or was stopped; nothing was changed")
	case errors.Is(err, workspace.ErrEmpty), errors.Is(err, workspace.ErrNoKnowledge):
		return Errorf(http.StatusConflict, "%v", err)
	case workspace.IsFault(err), errors.As(err, new(*fs.PathError)):
		return Errorf(http.StatusInternalServerError, "%v", err)
	}
	return Errorf(http.StatusUnprocessableEntity, "%v", err)
}

// Refuse answers a request with an error.
func Refuse(w http.ResponseWriter, err error) {
	p := ProblemOf(err)
	p.setHeaders(w.Header())
	w.WriteHeader(p.Status)
	_, _ = w.Write(p.json())
}

func (p *Problem) setHeaders(h http.Header) {
	h.Set("Content-Type", problemType)
	switch p.Status {
	case http.StatusUnauthorized:
		h.Set("WWW-Authenticate", `Bearer realm="Glacis"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		h.Set("Retry-After", "1")
	}
}

func (p *Problem) json() []byte {
	text, _ := json.Marshal(p) // strings and a number cannot fail
	return append(text, '\n')
}
