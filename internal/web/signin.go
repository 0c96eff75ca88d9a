package web

import (
	"net/http"
	"net/url"
	"strings"

	"glacis/internal/web/guard"
	"glacis/internal/workspace"
)

const (
	signInPath  = "/signin"
	longestForm = 64 << 10
)

// followLink redeems a link's code, or shows the form.
func (s *Server) followLink(w http.ResponseWriter, r *http.Request) {
	switch code := r.URL.Query().Get("code"); {
	case code != "" && r.Method == http.MethodGet:
		err := s.guard.Redeem(w, r, code)
		if guard.Who(r.Context()).May(workspace.RoleRead) { // the link was opened a second time
			err = nil
		}
		enter(w, r, err)
	case guard.Who(r.Context()).May(workspace.RoleRead):
		enter(w, r, nil)
	default:
		showSignIn(w, r, http.StatusOK, "")
	}
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, longestForm)
	enter(w, r, s.guard.SignIn(w, r, r.PostFormValue("token")))
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) {
	s.guard.SignOut(w, r)
	http.Redirect(w, r, signInPath, http.StatusSeeOther)
}

// enter goes on to the page that the form names, if that is one of this server's, or shows why not.
func enter(w http.ResponseWriter, r *http.Request, refusal error) {
	if refusal != nil {
		showSignIn(w, r, guard.Status(refusal), refusal.Error())
		return
	}
	page := "/"
	// Browsers take a backslash for a slash, and two slashes for another host.
	if u, err := url.ParseRequestURI(r.FormValue("next")); err == nil && u.Scheme == "" && !strings.HasPrefix(u.Path, "//") && !strings.Contains(u.Path, `\`) {
		page = u.RequestURI()
	}
	http.Redirect(w, r, page, http.StatusSeeOther)
}
