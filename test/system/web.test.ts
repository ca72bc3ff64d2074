// The topics run as one file, so that they share a browser and a server. Choose one with `-t`, as in `-t "a crash"`.
import "./web/crash.js";
import "./web/logs.js";
import "./web/search.js";
import "./web/code.js";
import "./web/commits.js";
import "./web/moving.js";
import "./web/jobs.js";
import "./web/cases.js";
import "./web/shell.js";
import "./web/qemu.js";
import "./web/firefox.js";
