#include "riffle/api/reply.hpp"

#include <span>

#include "riffle/api/arguments/arguments.hpp"

namespace riffle::api {

ReadReply& ReadReply::set(std::string_view name, Value value) {
  const auto member = std::ranges::find(members_, name, &Member::name);
  if (member == members_.end()) {
    members_.push_back({name, std::move(value)});
  } else {
    member->value = std::move(value);
  }
  return *this;
}

ReadReply& ReadReply::set_list(std::string_view name, std::string items) {
  is_list_ = true;
  return set_body(name, std::move(items));
}

ReadReply& ReadReply::set_body(std::string_view name, std::string text) {
  members_before_body_ = members_.size();
  body_name_ = name;
  body_ = std::move(text);
  return *this;
}

std::string ReadReply::line(std::string_view id) && {
  const auto write = [](std::string& text, std::span<const Member> members) {
    json::Writer out{text};
    for (const auto& member : members) {
      std::visit([&](const auto& value) { out.member(member.name, value); }, member.value);
    }
  };
  const std::span members{members_.data(), members_.size()};
  std::string head;
  head.reserve(short_line_bytes);
  head += '{';
  if (!id.empty()) head.append(R"("id":)").append(id).push_back(',');
  write(head += R"("ok":true)", members.first(members_before_body_));
  if (!body_name_.empty()) head.append(R"(,")").append(body_name_).append(R"(":)");
  if (is_list_) head += '[';

  body_.insert(0, head);
  if (is_list_) body_ += ']';
  write(body_, members.subspan(members_before_body_));
  return std::move(body_ += "}\n");
}

std::string id_of(json::Value request) {
  const auto id = request.find("id");
  if (id && id->is_integer()) return std::string{id->text()};
  std::string text;
  if (id && id->is(json::Kind::string)) json::Writer{text}.value(id->text());
  return text;
}

std::string checked_id_of(json::Value request) {
  auto id = id_of(request);
  if (id.empty() && Arguments{request}.find("id"))
    throw bad_field("id", "must be a string or an integer");
  return id;
}

void write_error(json::Writer& out, const Error& error, bool retry) {
  out.key("error").object([&] {
    out.member("code", name_of(error.code())).member("message", bounded(error.what()));
    if (!error.field().empty()) out.member("field", bounded(error.field()));
    out.member("retry", retry);
  });
}

std::string error_line(std::string_view id, const Error& error) {
  return reply_line(
      id, [&](json::Writer& out) { write_error(out.member("ok", false), error, error.retry()); });
}

}  // namespace riffle::api
