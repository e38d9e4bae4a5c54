//! A tree's figures against its parameters.
