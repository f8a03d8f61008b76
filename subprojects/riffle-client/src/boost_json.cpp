// Alone in its file, so that the linker leaves it out of a program that has its own copy.
#include <boost/json/src.hpp>
