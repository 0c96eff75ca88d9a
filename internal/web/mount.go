package web

import (
	"net/http"
	"net/url"
	"strings"

	"glacis/internal/report"
	"glacis/internal/web/guard"
)

// routes lays out the server's addresses.
func (s *Server) routes() http.Handler {
	s.addMonitoring()
	s.addAPI()
	s.addPages()
	s.mux.HandleFunc("GET /static/{name}", func(w http.ResponseWriter, r *http.Request) {
		if kind, content := report.AppFile(r.PathValue("name")); kind == "" {
			http.NotFound(w, r)
		} else {
			w.Header().Set("Content-Type", kind)
			_, _ = w.Write([]byte(content))
		}
	})
	s.mux.Handle("GET "+apiPath+"/", s.guard.Require(question, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		guard.Refuse(w, guard.Errorf(http.StatusNotFound, "there is no such route; %s/openapi.json lists them", apiPath))
	})))
	s.mux.HandleFunc("GET "+signInPath, s.followLink)
	s.mux.HandleFunc("POST "+signInPath, s.signIn)
	s.mux.HandleFunc("POST /signout", s.signOut)
	return s.guard.Admit(s.mux)
}

// showSignIn answers with the form that asks for a token.
func showSignIn(w http.ResponseWriter, r *http.Request, status int, problem string) {
	show(w, status, &report.View{Name: "signin", Title: "Sign in", Problem: problem, Query: url.Values{"next": {r.FormValue("next")}}})
}

// signedIn sends a browser that has no session to the form, and from there back to the page that it asked for.
func signedIn(pages http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if guard.Who(r.Context()).Role == "" && strings.Contains(r.Header.Get("Accept"), "text/html") {
			http.Redirect(w, r, signInPath+"?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
			return
		}
		pages.ServeHTTP(w, r)
	})
}
