"""The method of Bodzas, Kodytek and Zidek."""
