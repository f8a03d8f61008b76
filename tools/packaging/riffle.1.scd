riffle(1)

# NAME

riffle - store, page and aggregate device reports in MongoDB

# SYNOPSIS

*riffle serve* [*--config* _FILE_] [*--check*] [_SETTING_...]

*riffle* _COMMAND_ [*--server* _HOST:PORT_] [_OPTION_...]

# DESCRIPTION

*riffle serve* stands in front of MongoDB and answers line-delimited JSON over TCP. Send it the
line *help* for its ops. Every command takes *--help*, which lists all its options, with examples.

# COMMANDS

*serve*
	Run the server.

*import* _FILE_
	Store the rows of a CSV, TSV or JSON Lines file.

*export*
	Write reports as JSON Lines or CSV.

*page*, *count*, *latest*, *agg*, *nodes*
	Show reports a page at a time, their number, each node's newest report, figures of fields, or
	the nodes.

*fleet*, *fields*
	Show figures of the nodes' present states, or the fields that reports have.

*label*, *labels*
	Set or remove labels, such as a node's site or customer, or show them.

*plot*
	Draw a field over time, on the terminal or as SVG.

*watch*
	Show reports as they arrive.

*define*, *undefine*
	Create or adopt a collection, set its retention and summaries, or forget its definition.

*delete*
	Delete the reports of some nodes between two times, all of theirs, or one by its key.

*oid*
	Convert an ObjectId to its time, or a time to its lowest ObjectId.

*doctor*
	Find the documents of a collection that do not fit its layout.

# SETTINGS OF SERVE

Each is a flag (*--max-cursors*), a variable (*RIFFLE_MAX_CURSORS*) or a key of the *--config* TOML
file (*max-cursors*), in that order of precedence. *--check* validates them all and prints those in
force, the limits included.

*--listen* _HOST:PORT_
	Where to listen; 127.0.0.1:7410 by default. Any address beyond loopback needs *--tokens* or
	*--insecure*.

*--http* _HOST:PORT_
	Serve /healthz, /readyz, /metrics and the Spring routes there.

*--http-api*
	Also serve every op under /v1, webhooks, InfluxDB's writes and a web page there.

*--mongo* _URI_
	MongoDB, and the database in it; mongodb://127.0.0.1:27017/riffle by default.

*--collection* _NAME_
	For requests that name none; *reports* by default.

*--timezone* _ZONE_
	For times without a zone; UTC by default.

*--tokens* _FILE_
	Lines of _TOKEN_ *put*|*read*|*write*|*admin* [_COLLECTION_...] [_KEY_=_VALUE_...]. The keys
	*node*, *prefix* and *label.*_NAME_ confine a token to some nodes. *reports-per-second*,
	*requests-per-second* and *connections* are its quotas.

*--tls-cert* _FILE_, *--tls-key* _FILE_
	Speak TLS on both listeners, with this chain and key in PEM.

*--log-level* _LEVEL_
	*debug*, *info* (the default), *warning* or *error*.

# OPTIONS OF THE CLIENT COMMANDS

*--server* _HOST:PORT_
	The server; else *RIFFLE_SERVER*, else 127.0.0.1:7410.

*--token-file* _FILE_
	A file that holds the token; else *RIFFLE_TOKEN* holds it.

*--tls*, *--tls-ca* _FILE_
	Speak TLS, trusting the system's authorities or those in the file.

# SIGNALS

*SIGTERM*, *SIGINT*
	Stop accepting, answer what was received, and exit within *--shutdown-timeout*.

*SIGHUP*
	Read the tokens and the certificate again, keeping the old ones if the new are bad.

# FILES

_/etc/riffle/riffle.toml_
	The settings of riffle.service.

_/etc/riffle/tokens_, _/etc/riffle/cert.pem_, _/etc/riffle/key.pem_
	Handed to riffle.service as credentials when it starts. After a change, restart it:
	*systemctl reload* fails while they are in use.

# EXIT STATUS

0 if all was done, 1 if it failed in whole or in part, 2 for wrong usage or a bad setting.

# SEE ALSO

The manual in _share/doc/riffle_ under the installation's prefix; *systemd.socket*(5).
