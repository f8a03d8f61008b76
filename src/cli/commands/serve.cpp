#include <cstdlib>
#include <map>
#include <memory>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/settings.hpp"
#include "riffle/api/http/access.hpp"
#include "riffle/api/limit_table.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/net/server.hpp"
#include "riffle/store/mongo/uri.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t most_workers = 1'024;

/// Everything that can be set.
struct Chosen {
  net::ServerSettings server;
  log::Level log_level = log::Level::info;
  bool no_auto_create = false;
};

Setting limit_setting(const api::LimitEntry& entry, Limits& limits) {
  if (const auto* count = std::get_if<std::size_t Limits::*>(&entry.member)) {
    return {entry.flag, Setting::Count{&(limits.**count), entry.most}, entry.help};
  }
  return {entry.flag, &(limits.*std::get<Duration Limits::*>(entry.member)), entry.help};
}

void check_tag(std::string_view tag, std::string_view field) {
  if (tag.empty()) throw bad_field(field, "has an empty name");
}

/// The one table that feeds the flags, the variables, the settings file and `--check`.
std::vector<Setting> setting_table(Chosen& chosen) {
  using List = Setting::List;
  using Path = Setting::Path;
  using Text = Setting::Text;
  auto& server = chosen.server;
  auto& service = server.service;
  std::vector<Setting> table{
      {"listen", Text{&server.listen, "HOST:PORT", net::check_address}, "Where to listen"},
      {"http", Text{&server.http, "HOST:PORT", net::check_address},
       "Where to serve health, metrics and the Spring routes"},
      {"http-api", &server.http_api.is_on,
       "Also serve every op, webhooks, InfluxDB's writes and a web page there"},
      {"http-origin", List{&server.http_api.origins, "SITE,...", api::http::check_origin},
       "Sites whose pages may call that API and the Spring routes"},
      {"http-host", List{&server.http_api.hosts, "NAME,...", api::http::check_host},
       "Names that both answer to without tokens, besides localhost"},
      {"influx-node-tag", List{&server.http_api.influx_node_tags, "TAG,...", check_tag},
       "The first of these tags that a point has names its node"},
      {"mongo", Setting::Uri{&service.mongo}, "MongoDB, and the database in it"},
      {"collection", Text{&service.collection, "NAME", check_collection_name},
       "For requests without coll"},
      {"timezone", &service.zone, "For times without a zone"},
      {"workers", Setting::Count{&service.workers, most_workers}, "Threads that call MongoDB"},
      {"no-auto-create", &chosen.no_auto_create, "A put creates no collection"},
      {"tokens", Path{&server.tokens}, "Lines of TOKEN ROLE [COLLECTION...] [KEY=VALUE...]"},
      {"insecure", &server.insecure, "Listen beyond loopback without tokens"},
      {"tls-cert", Path{&server.tls_cert}, "The certificate chain for both listeners, in PEM"},
      {"tls-key", Path{&server.tls_key}, "Its private key, in PEM"},
      {"log-level", &chosen.log_level, "The least that is logged: debug, info, warning or error"},
      {"slow-request", &service.slow_request, "A request that takes this long is logged"},
      {"summary-lag", &service.summary_lag,
       "How long summaries may lack others' writes; else 5s, or 30s through mongos"},
      {"delete-delay", &service.delete_delay,
       "How long documents stay once a final summary or the archive has them"},
  };
  for (const auto& entry : api::limit_table) {
    table.push_back(limit_setting(entry, service.limits));
  }
  return table;
}

class ServeCommand {
public:
  void declare(Options& options) {
    options.add(config_, {"--config", "FILE",
                          "Settings in TOML, keyed as these flags are (max-cursors = 500). A "
                          "variable (RIFFLE_MAX_CURSORS) overrides a key, and a flag both",
                          "RIFFLE_CONFIG"});
    options.add(check_, {"--check", "", "Validate the settings, print those in force, and exit"});
    for (const auto& setting : table_) declare_flag(options, setting);
  }

  void run() {
    if (config_) read_settings_file(*config_, table_);
    for (auto& setting : table_) override_setting(setting);
    chosen_.server.service.auto_create = !chosen_.no_auto_create;
    log::set_threshold(chosen_.log_level);
    store::Uri{chosen_.server.service.mongo}.warn_of_ignored_options();
    if (check_) {
      check();
    } else {
      net::serve(chosen_.server);
    }
  }

private:
  void declare_flag(Options& options, const Setting& setting) {
    Option option{setting.flag(), std::string{setting.label()}, std::string{setting.help}};
    if (std::holds_alternative<bool*>(setting.target)) {
      options.add(switches_[setting.name], option);
      return;
    }
    auto usual = setting.shown();
    std::erase(usual, '"');
    if (!usual.empty()) option.help += fmt::format(" (default {})", usual);
    if (std::holds_alternative<Setting::List>(setting.target)) {
      options.add(lists_[setting.name], option);
    } else {
      options.add(flags_[setting.name], option);
    }
  }

  void override_setting(Setting& setting) {
    const char* variable = secure_getenv(setting.variable().c_str());
    if (const auto& text = flags_[setting.name]) {
      setting.set(*text, setting.flag());
    } else if (const auto& texts = lists_[setting.name]; !texts.empty()) {
      setting.set(fmt::format("{}", fmt::join(texts, ",")), setting.flag());
    } else if (const auto is_on = switches_[setting.name]) {
      setting.set(*is_on ? "true" : "false", setting.flag());
    } else if (variable != nullptr) {
      setting.set(variable, setting.variable());
    }
  }

  void check() const {
    const auto tokens = net::check(chosen_.server);
    for (const auto& setting : table_) {
      const auto value = setting.shown();
      const auto line = fmt::format("{}{} = {}", value == R"("")" ? "# " : "", setting.name, value);
      fmt::print("{:<48}  # {}\n", printable(line), printable(setting.source));
    }
    for (const auto& grant : tokens.grants())
      fmt::print("# The token of line {}: {}\n", grant->line, grant->describe());
  }

  Chosen chosen_;
  std::vector<Setting> table_ = setting_table(chosen_);
  std::optional<std::string> config_;
  bool check_ = false;
  std::map<std::string_view, std::optional<std::string>> flags_;
  std::map<std::string_view, std::vector<std::string>> lists_;
  std::map<std::string_view, std::optional<bool>> switches_;
};

}  // namespace

Action declare_serve(Options& options) {
  const auto command = std::make_shared<ServeCommand>();
  command->declare(options);
  return [command] {
    try {
      command->run();
    } catch (const Error& error) {
      // Such as a failed look-up of a `mongodb+srv` name, after which systemd should start it
      // again.
      if (error.retry()) throw;
      throw UsageError{error.what()};
    }
    return Exit::done;
  };
}

}  // namespace riffle::cli
