// Boost.JSON's compiled part, so that the binary needs no Boost library at run time.
#include <boost/json/src.hpp>
