package shell

// withVerbs are the programs whose options depend on their first operand.
const withVerbs = "go cargo git npm pnpm yarn dotnet swift zig mix ruff golangci-lint"

// everyday returns the subcommands for which a card offers a wildcard. Those
// that rewrite files or install packages, such as "cargo fmt" and "npm add", are not among them.
func everyday(program string) string {
	switch program {
	case "go":
		return "test build vet doc list version"
	case "git":
		return "status diff log show blame ls-files rev-parse add commit version"
	case "cargo":
		return "test build check clippy doc version"
	case "npm":
		return "test list"
	case "pnpm", "yarn":
		return "test build lint check list"
	case "dotnet", "swift":
		return "test build"
	case "zig", "mix":
		return "test"
	case "ruff":
		return "check version"
	}
	return ""
}

// optionsOf takes an empty verb for the options before the subcommand, and for a program without any.
func optionsOf(program, verb string) optionSet {
	switch program {
	case "git":
		return gitOptions(verb)
	case "go":
		return goOptions(verb)
	case "cargo":
		return cargoOptions(verb)
	case "npm", "pnpm", "yarn":
		return npmOptions(verb)
	case "dotnet", "swift", "zig", "mix", "ruff", "golangci-lint":
		return toolOptions(program, verb)
	case "gofmt", "goimports", "gofumpt":
		return optionSet{whole: true, rewrites: "w", outputs: "cpuprofile memprofile trace"}
	case "rg":
		return optionSet{runs: "pre hostname-bin"}
	case "tree": // -R writes a page into every folder
		return optionSet{outputs: "o", forces: "R"}
	case "file":
		return optionSet{abbreviates: true, valued: "efFmP", forces: "C compile S no-sandbox"}
	case "mkdir":
		return optionSet{abbreviates: true, valued: "m", forces: "m mode"}
	case "sort":
		return optionSet{abbreviates: true, valued: "koStT", outputs: "o output", runs: "compress-program"}
	case "find": // the commands of -exec and -delete are judged as commands
		return optionSet{whole: true, outputs: "fprint fprint0 fprintf fls"}
	case "sed":
		return optionSet{abbreviates: true, valued: "efil", rewrites: "i I in-place"}
	case "prettier":
		return optionSet{rewrites: "w write", runs: "plugin config"}
	case "eslint":
		return optionSet{rewrites: "fix", outputs: "o output-file", runs: "c config plugin parser rulesdir"}
	case "pytest":
		return optionSet{
			valued: "kmrWnpoc", runs: "p pdbcls", outputs: "basetemp junitxml junit-xml log-file debug",
			only: "k m r x s v q l n h V help version exitfirst maxfail verbose quiet verbosity tb capture showlocals " +
				"no-showlocals full-trace color code-highlight no-header no-summary disable-warnings durations " +
				"durations-min lf last-failed ff failed-first nf new-first sw stepwise co collect-only fixtures markers " +
				"ignore ignore-glob deselect strict-markers strict-config runxfail doctest-modules import-mode " +
				"setup-show setup-plan show-capture log-level log-cli-level continue-on-collection-errors " +
				"W asyncio-mode numprocesses timeout " +
				"cov no-cov cov-branch cov-fail-under cov-report=term cov-report=term-missing",
		}
	}
	return optionSet{}
}

func gitOptions(verb string) optionSet {
	set := optionSet{
		abbreviates: true, outputs: "output output-directory", forces: "force no-verify",
		runs: "exec ext-diff upload-pack receive-pack open-files-in-pager config",
	}
	add := func(forces, valued string) {
		set.forces, set.valued = set.forces+" "+forces, valued
	}
	switch verb {
	case "":
		return optionSet{runs: "c config-env exec-path"}
	case "add", "stage":
		add("f e edit chmod sparse", "")
	case "commit":
		add("n amend no-post-rewrite", "mFcCtSu")
	case "push":
		add("f d force-with-lease delete mirror prune", "o")
	case "branch":
		add("f d D m M C delete move", "u")
	case "tag":
		add("f d delete", "mFu")
	case "checkout", "switch":
		add("f B C discard-changes force-create", "bc")
	case "clean", "rm", "mv", "fetch", "pull", "worktree", "submodule":
		add("f", "")
	case "reset":
		add("hard merge keep", "")
	case "rebase":
		set.runs += " x"
	case "grep":
		set.runs, set.valued = set.runs+" O", "efABCm"
	}
	return set
}

func goOptions(verb string) optionSet {
	set := optionSet{
		whole: true, runs: "exec toolexec vettool fixtool ldflags gccgoflags extld", rewrites: "fix",
		outputs: "o coverprofile cpuprofile memprofile blockprofile mutexprofile trace outputdir pkgdir modfile " +
			"debug-actiongraph debug-trace debug-runtime-trace",
	}
	const build = "C a n p v x h help race msan asan cover covermode coverpkg work buildvcs json tags trimpath pgo " +
		"mod=readonly mod=vendor gcflags=-m "
	switch verb {
	case "build":
		set.only = build
	case "test": // any other flag goes to the tests, as -update does
		set.only = build + "bench benchtime benchmem count cpu failfast fullpath list parallel run short shuffle skip " +
			"timeout vet test.v test.run"
	case "vet":
		set.only = build + "c diff appends asmdecl assign atomic bools buildtag cgocall composites copylocks defers " +
			"directive errorsas framepointer hostport httpresponse ifaceassert loopclosure lostcancel nilfunc printf " +
			"shift sigchanyzer slog stdmethods stdversion stringintconv structtag testinggoroutine tests timeformat " +
			"unmarshal unreachable unsafeptr unusedresult waitgroup"
	case "list":
		set.only = build + "f m u e deps test find compiled export versions retracted"
	case "doc":
		set.only = "C all c cmd short src u h help"
	case "env":
		set.forces = "w u"
	}
	return set
}

func cargoOptions(verb string) optionSet {
	set := optionSet{
		valued: "pFjZWADC", runs: "config Z C", outputs: "target-dir artifact-dir out-dir logfile", forces: "force",
		rewrites: "fix",
	}
	if listed(verb, everyday("cargo")) {
		// The last are those of the test harness and of clippy, after "--".
		set.only = "p F j r q v h package workspace all exclude lib bin bins example examples test tests bench benches " +
			"all-targets doc features all-features no-default-features release profile target jobs keep-going quiet " +
			"verbose color message-format locked offline frozen manifest-path no-run no-fail-fast no-deps help " +
			"document-private-items nocapture no-capture show-output exact ignored include-ignored skip list " +
			"test-threads format W A D warn allow deny"
	}
	return set
}

// npmOptions covers what follows "--" too, which goes to a script that may be any test runner or linter.
func npmOptions(verb string) optionSet {
	set := optionSet{
		runs: "script-shell node-options config userconfig globalconfig", forces: "force", rewrites: "fix write",
	}
	switch verb {
	case "version": // an operand raises it, commits and tags
		set.operands, set.only = true, "json"
	case "test", "t", "build", "lint", "check", "list", "ls":
		set.valued = "t"
		set.only = "s t h silent quiet verbose help json long depth all parseable prod dev omit workspace workspaces " +
			"if-present filter recursive color no-color run runInBand ci bail coverage no-coverage watch=false " +
			"watchAll=false no-watch testNamePattern testPathPattern testPathPatterns test-name-pattern grep timeout " +
			"testTimeout maxWorkers passWithNoTests detectOpenHandles max-warnings noEmit " +
			"forceExit no-cache reporter=dot reporter=verbose reporter=spec reporter=json"
	}
	return set
}

func toolOptions(program, verb string) optionSet {
	set := optionSet{runs: "config", forces: "force", rewrites: "fix", outputs: "output output-file"}
	switch program + " " + verb {
	case "ruff check":
		set.rewrites, set.outputs = "fix fix-only add-noqa", "o output-file cache-dir"
		set.only = "q v s n e h quiet verbose silent help diff no-fix select ignore extend-select exclude extend-exclude " +
			"statistics show-fixes show-files show-settings output-format target-version line-length preview no-cache " +
			"exit-zero isolated"
	case "dotnet test", "dotnet build":
		set.whole, set.outputs = true, "o output results-directory"
		set.only = "c f v h configuration framework verbosity filter no-build no-restore nologo list-tests help"
	case "swift test", "swift build":
		set.whole = true
		set.only = "c v q h configuration verbose quiet filter skip parallel no-parallel skip-build target product " +
			"build-tests help"
	case "zig test", "zig build": // an operand of build names a step, such as run
		set.whole, set.operands = true, verb == "build"
		set.only = "O h test-filter summary color help"
	case "mix test":
		set.only = "only exclude include failed stale trace seed max-failures max-cases timeout slowest cover color " +
			"no-color warnings-as-errors"
	}
	return set
}
