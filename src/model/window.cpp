#include "riffle/model/window.hpp"

#include <functional>

namespace riffle {

std::vector<Window> united(std::vector<Window> windows) {
  std::erase_if(windows, std::mem_fn(&Window::empty));
  std::ranges::sort(windows, {}, &Window::from);
  std::vector<Window> result;
  for (const auto& window : windows) {
    if (result.empty() || result.back().to < window.from) result.push_back(window);
    result.back().to = std::max(result.back().to, window.to);
  }
  return result;
}

}  // namespace riffle
